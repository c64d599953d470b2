//! Every view of a record. Each is a pure function, so the app and the command agree.
//!
//! - `views` say what to show, as a [`Document`]; `text` renders one for a terminal.
//! - [`chart`] lays out axes and marks, for any toolkit to draw.
//! - [`result_entry`] keeps the format of the original's result file.

pub mod chart;
mod document;
mod figures;
mod result_file;
mod text;
mod views;

pub use document::Document;
pub use figures::{audit_verdict, headline, measurement_medians, outcome};
pub use gctest_analysis::units;
pub use result_file::{closing_log_lines, configuration_log_lines, result_entry};
pub use views::{launches_summary, summary};
