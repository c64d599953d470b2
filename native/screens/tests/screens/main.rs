//! The app with no toolkit and no .NET. The tests in `native/ffi/tests/app` add both.

mod history;
mod layout;
mod navigation;
mod settings;
mod user;
