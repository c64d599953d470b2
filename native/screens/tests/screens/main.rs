//! The app with no toolkit and no .NET. The tests in `native/cli/tests/app` add both.

mod history;
mod layout;
mod navigation;
mod results;
mod settings;
mod user;
