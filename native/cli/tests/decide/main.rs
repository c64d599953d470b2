mod compare;
mod fixtures;
mod min_heap;
mod report;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
