//! Every view of a record. Each is a pure function, so the app and the command agree.
//!
//! - `views` say what to show, as a [`Document`]; `text` and `formats` render one.
//! - [`chart`] lays out axes and marks, for any toolkit to draw.
//! - [`result_entry`] keeps the format of the original's result file.

pub mod chart;
mod document;
mod figures;
#[cfg(feature = "files")]
mod formats;
mod result_file;
mod sentences;
mod table;
mod text;
mod views;

pub use document::{Block, Cell, Document, Finding, Table, Tone};
pub use figures::{key_figures, outcome, paused_share};
#[cfg(feature = "files")]
pub use formats::{
    Case, cases_to_junit, checklist_to_junit, to_csv, to_junit, to_speedscope, write_trace,
};
pub use gctest_analysis::units;
pub use result_file::{closing_log_lines, configuration_log_lines, result_entry};
pub use sentences::{parts_a_figure, printable, shortened};
pub use views::explain;
#[cfg(feature = "files")]
pub use views::full;
pub use views::{Answer, Grade, tables};
pub use views::{
    conclusions, detailed_summary, explained_summary, launches_summary, platform, results, setting,
    summary,
};
