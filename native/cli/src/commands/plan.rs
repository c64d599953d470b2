use gctest_engine::cpu_count;
use gctest_report::units::{bytes, count};
use gctest_workload::{Counts, ObjectSizes, Plan};

use crate::args::ProfileArgs;
use crate::exit::{Exit, Failure};
use crate::output;
use crate::progress::Progress;

/// Tables with fewer entries in all are drawn in about a second, on a slow machine too.
const QUICK_ENTRIES: u64 = 50_000_000;

/// Show what a profile will allocate, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gctest plan --profile my.xml --threads 4")]
pub struct Args {
    /// Print every figure of the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    profile: ProfileArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let profile = self
            .profile
            .load()?
            .overridden(self.profile.threads, self.profile.iterations);
        let plan =
            Plan::new(&profile, cpu_count()).map_err(|error| self.profile.name_file(error))?;
        let listing = if plan.listing_entries() < QUICK_ENTRIES {
            plan.listing()
        } else {
            let mut progress = Progress::new("planning");
            plan.listing_with_progress(|share| progress.show(share))
        };
        if self.json {
            output::json(&listing)?;
        } else {
            output::text(describe(&profile.name, &plan, &listing.per_thread))?;
        }
        Ok(Exit::Done)
    }
}

fn describe(name: &str, plan: &Plan, threads: &[Counts]) -> String {
    let (arrays, sizes) = (&plan.large_arrays, ObjectSizes::DOTNET_64);
    let total = |figures: fn(&Counts) -> &Vec<u64>| count(threads.iter().flat_map(figures).sum());
    let allocated = threads
        .iter()
        .map(|counts| sizes.bytes_of(counts, arrays.long_lived.into(), arrays.payload_bytes))
        .sum();
    let long_lived_arrays = count(u64::from(arrays.long_lived) * u64::from(plan.threads));
    let rows = [
        ("Profile", name.to_owned()),
        ("Threads", plan.threads.to_string()),
        (
            "Iterations",
            format!(
                "{}, each of {} buckets of {} a thread",
                plan.iterations,
                plan.buckets_per_iteration,
                bytes(plan.bucket_bytes)
            ),
        ),
        (
            "Nodes",
            format!(
                "{} long-lived, {} short-lived",
                total(|counts| &counts.long_lived_nodes),
                total(|counts| &counts.stress_nodes)
            ),
        ),
        (
            "Large arrays",
            format!(
                "{long_lived_arrays} long-lived, {} short-lived, of {} each",
                total(|counts| &counts.stress_large_arrays),
                bytes(arrays.payload_bytes)
            ),
        ),
        (
            "Allocates",
            format!(
                "{} ({} bytes) on 64-bit .NET",
                bytes(allocated),
                count(allocated)
            ),
        ),
        (
            "Keeps alive",
            format!("about {} at most", bytes(plan.peak_live_bytes(&sizes))),
        ),
    ];
    rows.map(|(label, value)| format!("{label:<14}{value}\n"))
        .concat()
}
