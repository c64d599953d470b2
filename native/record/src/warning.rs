//! What a reader should know before trusting a record's figures.

use serde::{Deserialize, Serialize};

/// A record stores each as its sentence, so one that was loaded is [`Warning::Worded`].
#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Warning {
    #[error("The recording is partial, because {0}.")]
    Partial(String),
    #[error("The recording is damaged, and was read up to there.")]
    Damaged,
    #[error(
        "The recording starts at collection {0}: this runtime could not be made to wait for gctest. \
         Leave start-up out with --skip."
    )]
    LateStart(u64),
    #[error("The process ended during the recording.")]
    ProcessEnded,
    #[error(
        "The program allocated {} MiB as it exited, when the runtime had ended its trace. \
         Those bytes are counted, but any collections for them are not.",
        bytes >> 20
    )]
    AllocatedAtExit { bytes: u64 },
    #[error(
        "The runtime dropped {lost} events, so the figures cover only the {whole} collections that are whole. \
         Record fewer providers, or with a larger buffer."
    )]
    LostEvents { lost: u64, whole: u64 },
    #[error(
        "Some samples of allocations never arrived, so the sites cover only a part of the recording."
    )]
    LostSamples,
    #[error("The record holds only the first {0} marks.")]
    TooManyMarks(usize),
    #[error(
        "Snapshots of the heap caused {collections} of the collections and {:.1} ms of pauses. Those are left out.",
        *paused_ns as f64 / 1e6
    )]
    Snapshots { collections: u64, paused_ns: u64 },
    #[error(
        "The app was frozen, as it may be while out of sight, and first ran again at {:.1} s. \
         Its pauses are valid, but its time includes the freeze, which lowers every rate and share.",
        seconds(*until_ns)
    )]
    Frozen { until_ns: u64 },
    #[error("The system reported low memory at {:.1} s.", seconds(*at_ns))]
    LowMemory { at_ns: u64 },
    #[error("The app was not visible when the run began, so the run's times are not valid.")]
    BeganHidden,
    #[error("The app was hidden at {:.1} s, so the run's times are not valid.", seconds(*at_ns))]
    Hidden { at_ns: u64 },
    #[error("The system refused to keep the display on. If it slept, the run was hidden.")]
    DisplayMaySleep,
    #[error(
        "The TV's screensaver could not be held off. If it started, it took CPU time from the run."
    )]
    ScreensaverMayStart,
    #[error(
        "The profile keeps about {} MiB alive, but this machine has {} MiB: the run will \
         probably run out of memory or be killed. Lower total_size.",
        live_bytes >> 20, memory_bytes >> 20
    )]
    ProfileTooLarge { live_bytes: u64, memory_bytes: u64 },
    #[error("To fit the {free_mib} MiB that were free, sizes came down: {}.", sizes.join(", "))]
    SizesLowered { free_mib: u64, sizes: Vec<String> },
    #[error(
        "The run needs about {need_mib} MiB, and only {free_mib} MiB were free: the system may end it."
    )]
    ShortOfMemory { need_mib: u64, free_mib: u64 },
    #[error("The threads reached only {:.0}% of the allocation rate. Lower --{option}.", share * 100.0)]
    RateNotKept { share: f64, option: String },
    /// From a stored record, or from a part that has put its own error into words.
    #[error("{0}")]
    Worded(String),
}

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

/// By their words, so that a record equals its saved copy.
impl PartialEq for Warning {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl From<String> for Warning {
    fn from(sentence: String) -> Self {
        Self::Worded(sentence)
    }
}

impl From<Warning> for String {
    fn from(warning: Warning) -> Self {
        warning.to_string()
    }
}
