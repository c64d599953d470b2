use serde::{Deserialize, Serialize};

use crate::{ARRAY_KINDS, CLASSES, ProfileError, limits};

/// How far a distribution's sum may be from 1. A row of the default profile sums to 1.0021.
const SUM_TOLERANCE: f64 = 0.01;

/// One workload for the `trees` scenario. Messages name its fields as the XML does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Profile {
    pub name: String,
    /// `total_size`: allocated per iteration by all threads together.
    pub total_mib: u32,
    /// `bucket_size`
    pub bucket_mib: u32,
    /// `los_threshold`: the payload of every large array.
    pub large_array_kib: u32,
    /// `thread-mode` 1
    pub single_thread: bool,
    /// `thread-num`; 0 means one for each CPU.
    pub threads: u32,
    /// `iteration-times`
    pub iterations: u32,
    /// `size_dist`: the share of bytes for each node class, then for large arrays.
    pub size_shares: [f32; CLASSES + 1],
    /// `los_element_dist`: the share of large-array bytes for byte, char, int and long.
    pub element_shares: [f32; ARRAY_KINDS],
    /// `lifetime`: for each size, the long-lived share, then the shares that die 0, 1, … buckets on.
    pub lifetimes: [Vec<f32>; CLASSES + 1],
}

/// What a file's absent fields mean.
impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "default".into(),
            total_mib: 100,
            bucket_mib: 1,
            large_array_kib: 12,
            single_thread: false,
            threads: 0,
            iterations: 100,
            size_shares: [0.0436, 0.5465, 0.2103, 0.1499, 0.0275, 0.0125, 0.0097],
            element_shares: [0.90, 0.07, 0.02, 0.01],
            lifetimes: [
                [0.0865, 0.5404, 0.2887, 0.0865],
                [0.0469, 0.7724, 0.1460, 0.0346],
                [0.1154, 0.5982, 0.1880, 0.0984],
                [0.0662, 0.7851, 0.1077, 0.0411],
                [0.0520, 0.8778, 0.0503, 0.0198],
                [0.1628, 0.7137, 0.0821, 0.0414],
                [0.0923, 0.7117, 0.1769, 0.0192],
            ]
            .map(Vec::from),
        }
    }
}

impl Profile {
    /// The labels of `size_shares` and of the rows of `lifetimes`.
    pub const SIZE_LABELS: [&str; CLASSES + 1] =
        ["16b", "32b", "64b", "128b", "256b", "512b", "los"];

    /// Applies `--threads` and `--iterations`. A thread count outranks `thread-mode`.
    pub fn overridden(mut self, threads: Option<u32>, iterations: Option<u32>) -> Self {
        if let Some(threads) = threads {
            self.threads = threads;
            self.single_thread = false;
        }
        self.iterations = iterations.unwrap_or(self.iterations);
        self
    }

    /// The number of workers on a machine with `cpus` processors.
    pub fn worker_count(&self, cpus: u32) -> u32 {
        match (self.single_thread, self.threads) {
            (true, _) => 1,
            (false, 0) => cpus.clamp(1, limits::THREADS),
            (false, threads) => threads,
        }
    }

    /// Checks all that does not depend on the machine. [`crate::Plan::new`] checks the rest.
    pub fn validate(&self) -> Result<(), ProfileError> {
        self.check_items()?;
        self.check_shares("size_dist", &self.size_shares)?;
        if self.size_shares[..CLASSES]
            .iter()
            .all(|&share| share == 0.0)
        {
            return Err(self.no_nodes());
        }
        self.check_shares("los_element_dist", &self.element_shares)?;
        self.check_lifetimes()
    }

    fn check_items(&self) -> Result<(), ProfileError> {
        for (field, value, range) in [
            ("total_size", self.total_mib, 1..=limits::TOTAL_MIB),
            ("bucket_size", self.bucket_mib, 1..=limits::BUCKET_MIB),
            (
                "los_threshold",
                self.large_array_kib,
                1..=limits::LARGE_ARRAY_KIB,
            ),
            ("thread-num", self.threads, 0..=limits::THREADS),
            ("iteration-times", self.iterations, 1..=limits::ITERATIONS),
        ] {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                let problem = format!("{value} is out of range; use {least} to {most}");
                return Err(self.refuse(field, problem));
            }
        }
        let most = limits::RUN_MIB / u64::from(self.total_mib);
        if u64::from(self.iterations) > most {
            let problem = format!(
                "a run may allocate {} MiB in all; with total_size {}, use at most {most}",
                limits::RUN_MIB,
                self.total_mib
            );
            return Err(self.refuse("iteration-times", problem));
        }
        Ok(())
    }

    fn check_lifetimes(&self) -> Result<(), ProfileError> {
        let length = self.lifetimes[0].len();
        for (index, row) in self.lifetimes.iter().enumerate() {
            let field = lifetime_row_name(index);
            if !limits::LIFETIMES.contains(&row.len()) {
                let (least, most) = limits::LIFETIMES.into_inner();
                let problem = format!("has {} values; give {least} to {most}", row.len());
                return Err(self.refuse(&field, problem));
            }
            if row.len() != length {
                let problem = format!(
                    "has {} values, but row 1 has {length}; make all rows the same length",
                    row.len()
                );
                return Err(self.refuse(&field, problem));
            }
            self.check_shares(&field, row)?;
        }
        Ok(())
    }

    fn check_shares(&self, field: &str, shares: &[f32]) -> Result<(), ProfileError> {
        if let Some(index) = shares.iter().position(|share| !(0.0..=1.0).contains(share)) {
            let problem = format!(
                "value {} is {}; a share must be from 0 to 1",
                index + 1,
                shares[index]
            );
            return Err(self.refuse(field, problem));
        }
        let sum: f64 = shares.iter().copied().map(f64::from).sum();
        // Shares typed to sum to exactly 1.01 may sum to a little more as f32.
        if (sum - 1.0).abs() > SUM_TOLERANCE + 1e-6 {
            let problem =
                format!("the values sum to {sum:.4}; make them sum to 1 ± {SUM_TOLERANCE}");
            return Err(self.refuse(field, problem));
        }
        Ok(())
    }

    pub(crate) fn no_nodes(&self) -> ProfileError {
        let problem = "no node class has a share; raise one of the first six values";
        self.refuse("size_dist", problem.into())
    }

    pub(crate) fn refuse(&self, field: &str, problem: String) -> ProfileError {
        ProfileError::Field {
            profile: self.name.clone(),
            field: field.into(),
            problem,
        }
    }
}

pub(crate) fn lifetime_row_name(index: usize) -> String {
    format!(
        "lifetime row {} ({})",
        index + 1,
        Profile::SIZE_LABELS[index]
    )
}
