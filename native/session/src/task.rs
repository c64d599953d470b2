use std::path::PathBuf;

use gctest_engine::Request;
use gctest_record::Record;
use gctest_settings::Setting;
use serde::{Deserialize, Serialize};

/// A request, and where its results go. Make one with [`Task::new`], then set its fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub request: Request,
    /// Has the launch's id already. A front end may correct its `environment` or add warnings.
    pub record: Record,
    /// The GC settings that this process was started with, to be read back.
    pub settings: Vec<Setting>,
    /// Each gets the checkpoints and the record; the first also gets the text file.
    pub folders: Vec<PathBuf>,
    /// Whether a host logs to standard error.
    pub verbose: bool,
}

impl Task {
    pub fn new(request: &Request, folders: Vec<PathBuf>) -> Self {
        Self {
            request: request.clone(),
            record: request.blank_record(),
            settings: Vec::new(),
            folders,
            verbose: false,
        }
    }
}
