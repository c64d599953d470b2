//! What `--json` prints for a comparison or a study.

use serde::Serialize;

/// A result with the number of its format.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Versioned<'a, T> {
    /// Within a format, keys are only added.
    format: u32,
    #[serde(flatten)]
    result: &'a T,
}

impl<'a, T> Versioned<'a, T> {
    pub fn new(result: &'a T) -> Self {
        Self { format: 1, result }
    }
}
