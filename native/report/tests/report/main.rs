mod browser;
mod charts;
mod fixtures;
mod formats;
mod text;
