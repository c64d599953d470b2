mod browser;
mod charts;
mod damaged;
mod fixtures;
mod formats;
mod page;
mod scenarios;
mod text;
