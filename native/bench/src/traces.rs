//! Importing large traces. Each is recorded once, from the test program, and kept beside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::groups::{Figure, figure, in_turn};
use crate::process::{Finished, run};
use crate::programs::Programs;

const MANY_COLLECTIONS: f64 = 100_000.0;
const LARGE_TRACE_BYTES: u64 = 100_000_000;

impl Programs {
    fn trace(&self, name: &str, options: &str, work: [&str; 2]) -> Result<PathBuf> {
        let path = self.planted.with_file_name(format!("{name}.nettrace"));
        if !path.exists() {
            let (out, draft) = (tempfile::tempdir()?, path.with_extension("part"));
            let mut command = Command::new(&self.gctest);
            command
                .arg("run")
                .args(options.split(' '))
                .arg("--trace")
                .arg(&draft)
                .arg("--out")
                .arg(out.path());
            run(command
                .arg("--")
                .args([&self.dotnet, &self.planted])
                .args(work))?;
            fs::rename(draft, &path)?;
        }
        Ok(path)
    }

    fn import(&self, trace: &Path) -> Result<Finished> {
        let out = tempfile::tempdir()?;
        run(Command::new(&self.gctest)
            .arg("import")
            .arg(trace)
            .arg("--out")
            .arg(out.path()))
    }
}

pub fn import(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    let busy = programs.trace(
        "busy",
        "--gc gen0size=64KiB --gc gen0maxbudget=64KiB",
        ["healthy", "6800"],
    )?;
    let (ours, md5sum) = in_turn(
        round,
        || programs.import(&busy),
        || run(Command::new("md5sum").arg(&busy)),
    )?;
    let count = ours
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("collections")?.split_whitespace().next());
    let collections: f64 = count.unwrap_or_default().replace(',', "").parse()?;
    ensure!(
        collections >= MANY_COLLECTIONS,
        "the trace has only {collections} collections"
    );

    // Sampling allocations also reports every object that is finalized.
    let verbose = programs.trace("verbose", "--allocations", ["finalizers", "5000"])?;
    ensure!(
        verbose.metadata()?.len() >= LARGE_TRACE_BYTES,
        "{} is under 100 MB",
        verbose.display()
    );
    let idle_bytes = programs.command_alone()?.peak_rss_bytes;
    Ok(vec![
        figure(
            "import of 100,000 collections: time / md5sum's",
            ours.wall.div_duration_f64(md5sum.wall),
            "<= 4",
        ),
        figure(
            "the same: bytes of memory for each",
            (ours.peak_rss_bytes - idle_bytes) / collections,
            "< 1000",
        ),
        figure(
            "import of 100 MB with few collections: peak MiB",
            programs.import(&verbose)?.peak_rss_bytes / f64::from(1 << 20),
            "<= 32",
        ),
    ])
}
