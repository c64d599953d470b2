//! Sets the tracker's report against what the pattern must have done.

use std::path::Path;

use gctest_record::Record;
use gctest_tracker::{Account, Report, Usage};

use super::chains::CHAINS;
use super::patterns::Totals;
use crate::scenarios::measure::Measure;

fn total(accounts: &[Account], figure: fn(&Usage) -> i64) -> u64 {
    accounts
        .iter()
        .map(|account| figure(&account.usage))
        .sum::<i64>() as u64
}

pub(super) fn totals(record: &mut Record, cell: &str, report: &Report, expected: Totals) {
    let mut check = |name, expected, figure| {
        record.check(
            &format!("{cell}/{name}"),
            expected,
            total(&report.categories, figure),
        )
    };
    check("allocations", expected.allocations, |usage| {
        usage.allocations as i64
    });
    check("resizes", expected.resizes, |usage| usage.resizes as i64);
    check("live_blocks", expected.live_blocks, |usage| {
        usage.live_blocks
    });
    check("live_bytes", expected.live_bytes, |usage| usage.live_bytes);
}

/// The chains must be told apart, and add up to the summary.
pub(super) fn sites(record: &mut Record, report: &Report) {
    record.check("sites", CHAINS as u64, report.sites.len() as u64);
    let mut check = |name, figure| {
        record.check(
            name,
            total(&report.categories, figure),
            total(&report.sites, figure),
        )
    };
    check("sites/allocations", |usage| usage.allocations as i64);
    check("sites/live_blocks", |usage| usage.live_blocks);
    check("sites/live_bytes", |usage| usage.live_bytes);
}

/// After the clean-up nothing may be live. What is, is listed among the warnings.
pub(super) fn leaks(record: &mut Record, report: &Report) {
    record.check(
        "leaked_blocks",
        0,
        total(&report.categories, |usage| usage.live_blocks),
    );
    record.check(
        "leaked_bytes",
        0,
        total(&report.categories, |usage| usage.live_bytes),
    );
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
