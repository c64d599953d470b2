//! A profile made to measure: for a live size, and a size of large array.

use crate::{CLASSES, ObjectSizes, Plan, Profile, ProfileError, limits};

/// The share of the bytes that large arrays get, once their size is chosen.
const LARGE_SHARE: f64 = 0.1;
const MOST_LARGE_SHARE: f64 = 0.9;
const TOLERANCE: f64 = 0.05;
const MIB: f64 = (1 << 20) as f64;

impl Profile {
    /// The same mix of objects, keeping about `live_bytes` alive on 64-bit .NET. With `large_kib`,
    /// its large arrays are byte arrays of that size, and a tenth of what it allocates.
    ///
    /// The thread count is fixed, since the live size depends on it: 1, unless this profile has one.
    pub fn sized(
        &self,
        live_bytes: Option<u64>,
        large_kib: Option<u32>,
    ) -> Result<Self, ProfileError> {
        let threads = self.worker_count(1);
        let base = self.clone().overridden(Some(threads), None);
        let with = |total_mib: u32, arrays: Option<f64>| {
            let mut profile = Self {
                total_mib,
                ..base.clone()
            };
            // The whole run allocates about as much as before.
            let run_mib = u64::from(self.total_mib) * u64::from(self.iterations);
            let iterations = (run_mib / u64::from(total_mib)).clamp(1, limits::ITERATIONS.into());
            profile.iterations = iterations as u32;
            if let Some(kib) = large_kib {
                profile.set_large_arrays(kib, arrays);
            }
            profile
        };
        let Some(wanted) = live_bytes else {
            let profile = with(self.total_mib, None);
            return Plan::new(&profile, threads).map(|_| profile);
        };
        let live = |profile: &Self| {
            let plan = Plan::new(profile, threads).ok()?;
            Some(plan.peak_live_bytes(&ObjectSizes::DOTNET_64))
        };
        let totals: Vec<u32> = (1..=limits::TOTAL_MIB).collect();
        let nearest = |arrays| {
            let enough = totals.partition_point(|&total| live(&with(total, arrays)) < Some(wanted));
            let around = &totals[enough.saturating_sub(1)..totals.len().min(enough + 1)];
            let profiles = around.iter().map(|&total| with(total, arrays));
            profiles.min_by_key(|profile| {
                live(profile).map_or(u64::MAX, |bytes| bytes.abs_diff(wanted))
            })
        };
        // Arrays come whole, so fix their number first, and let the nodes make up the rest.
        let arrays = nearest(None)
            .zip(large_kib)
            .map(|(rough, kib)| rough.arrays_for(kib));
        let profile = nearest(arrays).expect("the range of totals is not empty");
        let reached = Plan::new(&profile, threads)?.peak_live_bytes(&ObjectSizes::DOTNET_64);
        if reached.abs_diff(wanted) as f64 > wanted as f64 * TOLERANCE {
            let problem = format!(
                "no value keeps {:.1} MiB alive; with these threads, buckets and large arrays, the nearest is {:.1} MiB",
                wanted as f64 / MIB,
                reached as f64 / MIB
            );
            return Err(self.refuse("total_size", problem));
        }
        Ok(profile)
    }

    fn thread_kib(&self) -> f64 {
        f64::from(self.total_mib) * 1024.0 / f64::from(self.worker_count(1))
    }

    /// How many arrays of this size make a thread's share of an iteration.
    fn arrays_for(&self, kib: u32) -> f64 {
        (self.thread_kib() * LARGE_SHARE / f64::from(kib))
            .round()
            .max(1.0)
    }

    fn set_large_arrays(&mut self, kib: u32, arrays: Option<f64>) {
        let arrays = arrays.unwrap_or(self.arrays_for(kib));
        let share = (arrays * f64::from(kib) / self.thread_kib()).min(MOST_LARGE_SHARE) as f32;
        let nodes: f32 = self.size_shares[..CLASSES].iter().sum();
        self.size_shares = self.size_shares.map(|own| own / nodes * (1.0 - share));
        self.size_shares[CLASSES] = share;
        (self.large_array_kib, self.element_shares) = (kib, [1.0, 0.0, 0.0, 0.0]);
    }
}
