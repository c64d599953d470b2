//! Sets the tracker's report against what the pattern must have done.

use std::path::Path;

use gctest_record::Record;
use gctest_tracker::{Account, Report, Usage};

use super::chains::CHAINS;
use super::patterns::Totals;
use crate::scenarios::measure::Measure;

fn sum(accounts: &[Account]) -> Totals {
    let usages = || accounts.iter().map(|account| &account.usage);
    let total = |figure: fn(&Usage) -> i64| usages().map(figure).sum::<i64>() as u64;
    Totals {
        allocations: total(|usage| usage.allocations as i64),
        resizes: total(|usage| usage.resizes as i64),
        live_blocks: total(|usage| usage.live_blocks),
        live_bytes: total(|usage| usage.live_bytes),
    }
}

pub(super) fn totals(record: &mut Record, case: &str, report: &Report, expected: Totals) {
    let found = sum(&report.categories);
    let mut check =
        |name, expected, found| record.check(&format!("{case}/{name}"), expected, found);
    check("allocations", expected.allocations, found.allocations);
    check("resizes", expected.resizes, found.resizes);
    check("live_blocks", expected.live_blocks, found.live_blocks);
    check("live_bytes", expected.live_bytes, found.live_bytes);
}

/// The chains must be told apart, and add up to the summary.
pub(super) fn sites(record: &mut Record, report: &Report) {
    let (summary, sites) = (sum(&report.categories), sum(&report.sites));
    record.check("sites", CHAINS as u64, report.sites.len() as u64);
    record.check("sites/allocations", summary.allocations, sites.allocations);
    record.check("sites/live_blocks", summary.live_blocks, sites.live_blocks);
    record.check("sites/live_bytes", summary.live_bytes, sites.live_bytes);
}

/// After the clean-up nothing may be live. What is, is listed among the warnings.
pub(super) fn leaks(record: &mut Record, report: &Report) {
    let left = sum(&report.categories);
    record.check("leaked_blocks", 0, left.live_blocks);
    record.check("leaked_bytes", 0, left.live_bytes);
    for leak in report
        .leaks()
        .map(|account| format!("Leaked by {account}."))
    {
        if !record.warnings.contains(&leak) {
            record.warnings.push(leak);
        }
    }
}

pub(super) fn name_sites(record: &mut Record, report: &Report) {
    for (site, usage) in report
        .sites
        .iter()
        .filter_map(|account| Some((account.site?, account.usage)))
    {
        let file = Path::new(site.file())
            .file_name()
            .unwrap_or_default()
            .display();
        let name = format!("native-memory/site/{file}:{}", site.line());
        record.sample(
            &format!("{name}/live_blocks"),
            "count",
            usage.live_blocks as f64,
        );
        record.sample(
            &format!("{name}/live_bytes"),
            "bytes",
            usage.live_bytes as f64,
        );
        record.sample(
            &format!("{name}/peak_bytes"),
            "bytes",
            usage.peak_bytes as f64,
        );
    }
}
