//! The two types that [`Task`] replaces.
#![allow(deprecated)]

use std::path::PathBuf;

use gctest_engine::Request;
use gctest_record::{EventSource, Record};
use gctest_settings::Setting;
use serde::{Deserialize, Serialize};

use crate::Task;

#[deprecated(note = "use `Task`")]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub blank: Record,
    pub events: EventSource,
    pub settings: Vec<Setting>,
    pub folders: Vec<PathBuf>,
}

impl Job {
    pub fn new(request: &Request, folders: Vec<PathBuf>) -> Self {
        Self {
            blank: request.blank_record(),
            events: request.events,
            settings: Vec::new(),
            folders,
        }
    }
}

#[deprecated(note = "use `Task`")]
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub verbose: bool,
}

impl From<Job> for Task {
    fn from(job: Job) -> Self {
        let request = Request::of(&job.blank, job.events);
        Self {
            record: job.blank,
            settings: job.settings,
            ..Self::new(&request, job.folders)
        }
    }
}

/// Reads a task, or an order in its place.
pub(crate) fn read_task(line: &str) -> serde_json::Result<Task> {
    match serde_json::from_str(line) {
        Ok(Order { job, verbose }) => Ok(Task {
            verbose,
            ..job.into()
        }),
        Err(_) => serde_json::from_str(line),
    }
}
