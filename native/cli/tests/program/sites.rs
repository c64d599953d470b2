//! `--allocations`, on a program whose comments mark the right lines.

use std::fs;

use gctest_record::{Measure, NoLines, Record, Site, Stacks, short_type};

use crate::planted;
use crate::support::{RUNTIMES, Sandbox, root};

const SAMPLED: &str = "run --json --allocations --gc gen0size=16MiB --gc gen0maxbudget=16MiB";

/// The comment on the site's line.
fn mark(site: &Site) -> String {
    let comment = || {
        let name = site.place.file.as_ref()?.rsplit('/').next()?;
        let source = fs::read_to_string(root().join("dotnet/Planted").join(name)).ok()?;
        let line = source.lines().nth(site.place.line? as usize - 1)?;
        Some(line.split_once(" // ")?.1.to_owned())
    };
    comment().unwrap_or_default()
}

fn assert_guilty_lines_come_first(stacks: &Stacks) {
    for (measure, expected) in [
        (Measure::Small, "sixty"),
        (Measure::Large, "large"),
        (Measure::Survived, "survives"),
        (Measure::Grown, "grows"),
        (Measure::Pinned, "stays pinned"),
        (Measure::Finalized, "finalized"),
        (Measure::Induced, "induced"),
    ] {
        let first = &stacks.sites(measure)[0];
        assert_eq!(mark(first), expected, "{measure:?}: {first:?}");
    }
    let large = &stacks.sites(Measure::Large)[0];
    assert!(large.called.as_ref().unwrap().contains("List<T>."));
}

fn assert_shares_are_true(stacks: &Stacks) {
    let sites = stacks.sites(Measure::Allocated);
    let sum = |name, measure: Measure| {
        let marked = sites.iter().filter(|site| mark(site) == name);
        marked
            .map(|site| measure.of(&site.sampled) as f64)
            .sum::<f64>()
    };
    let shares = ["sixty", "thirty", "ten"].map(|name| sum(name, Measure::Allocated));
    let tolerance = if stacks.random { 2.0 } else { 6.0 };
    for (bytes, planted) in shares.into_iter().zip([60.0, 30.0, 10.0]) {
        let percent = 100.0 * bytes / shares.iter().sum::<f64>();
        assert!(
            (percent - planted).abs() < tolerance,
            "{percent} for {planted}"
        );
    }
    let [kept, dropped] = ["survives", "dies young"].map(|name| sum(name, Measure::Survived));
    assert!(kept > 9.0 * dropped, "{kept} and {dropped}");
}

/// Each type is made on two lines, one of which runs nine times as often.
fn assert_branches_keep_their_lines(stacks: &Stacks) {
    let sites = stacks.sites(Measure::Allocated);
    for made in ["Twin[]", "Block", "Apart[]"] {
        let [often, seldom] = ["often", "seldom"].map(|name| {
            let is_it =
                |site: &&Site| site.type_name.as_deref() == Some(made) && mark(site) == name;
            sites
                .iter()
                .filter(is_it)
                .map(|site| site.sampled.samples)
                .sum::<u64>()
        });
        assert!(
            often > 4 * seldom && seldom > 0,
            "{made}: {often} and {seldom}"
        );
    }
}

fn assert_varied_lines_are_exact(stacks: &Stacks) {
    let source = fs::read_to_string(root().join("dotnet/Planted/Varied.cs")).unwrap();
    let (mut all, mut exact, mut calling) = (0, 0, 0);
    for site in stacks.sites(Measure::Allocated) {
        let made = short_type(site.type_name.as_deref().unwrap());
        if site.place.method.contains(".Varied.") && source.contains(&format!("// makes {made}\n"))
        {
            let (mark, samples) = (mark(&site), site.sampled.samples);
            let [makes, calls] = ["makes", "calls"].map(|verb| mark == format!("{verb} {made}"));
            assert!(makes || calls || !site.place.exact, "{site:?}");
            all += samples;
            exact += if makes && site.place.exact {
                samples
            } else {
                0
            };
            calling += if makes || calls { samples } else { 0 };
        }
    }
    eprintln!("of {all} samples, {exact} have the exact line, and {calling} that or its caller");
    assert!(all > 1000 && 100 * exact >= 80 * all && 100 * calling >= 98 * all);
}

#[test]
fn the_planted_lines_are_named_on_every_runtime() {
    for version in RUNTIMES {
        eprintln!("on {version}");
        // Enough samples that chance stays far within the tolerance.
        let amount = if version == "10" {
            "lines 120"
        } else {
            "lines 50"
        };
        let record = Sandbox::new()
            .on_planted(SAMPLED, version, amount)
            .exits(0)
            .record();
        let stacks = record.stacks.unwrap();
        assert_eq!(stacks.random, version == "10");
        assert_guilty_lines_come_first(&stacks);
        assert_shares_are_true(&stacks);
        assert_branches_keep_their_lines(&stacks);
        assert_varied_lines_are_exact(&stacks);
    }
}

#[test]
fn lines_that_nothing_tells_apart_are_not_guessed() {
    // All code is optimised from its first call, as an attached tracer finds it.
    let line = format!("{SAMPLED} --env DOTNET_TieredCompilation=0");
    let sandbox = Sandbox::new();
    let record = sandbox
        .on_planted(&line, "10", "lines 10")
        .exits(0)
        .record();
    let sites = record.stacks.unwrap().sites(Measure::Allocated);
    let places = |made| {
        let making = sites
            .iter()
            .filter(|of| of.type_name.as_deref() == Some(made));
        Vec::from_iter(
            making.map(|of| (of.place.short_method(), of.place.line.is_some(), of.no_line)),
        )
    };
    assert_eq!(places("Twin[]"), [("Lines.Serve".into(), true, None)]);
    let lineless = ("Lines.BranchApart".into(), false, Some(NoLines::Optimised));
    assert_eq!(places("Apart[]"), [lineless]);
}

#[test]
fn the_command_that_ends_a_finding_names_its_line() {
    let sandbox = Sandbox::new();
    sandbox
        .on_planted(
            "run --gc gen0size=8MiB --env DOTNET_TieredPGO=0",
            "8",
            "large_objects 50",
        )
        .exits(0);
    let text = sandbox.gctest("explain out").exits(0).stdout;
    let mut after = text.split_once("To name the line:\n").unwrap().1.lines();
    let command = after
        .next()
        .unwrap()
        .trim()
        .strip_prefix("gctest run ")
        .unwrap();
    sandbox
        .gctest(&format!("run --out sampled {command}"))
        .exits(0);
    let text = sandbox.gctest("explain sampled").exits(0).stdout;
    for words in [
        "bytes come from one line",
        "Faults.cs:",
        "| byte[] buffer = ",
        "lambda in Faults.LargeObjects",
    ] {
        assert!(text.contains(words), "{words:?} not in {text}");
    }
}

#[test]
fn sites_never_have_more_bytes_than_the_runtime_counted() {
    let sandbox = Sandbox::new();
    let program = planted("8", "churn 20");
    sandbox
        .on_script("--allocations --trace kept.nettrace", &program)
        .exits(0);
    let sampled_bytes = |counted| {
        let (file, mut record) = (
            fs::read(sandbox.path("kept.nettrace")).unwrap(),
            Record::default(),
        );
        let trace = gctest_events::Trace::read(&file[..], 0, |_, _| {}).unwrap();
        trace.fill_with(&mut record, |_| counted);
        record.stacks.unwrap().total().allocated_bytes
    };
    // Ticks can count a free gap many times, and so exceed the runtime's own count.
    let counted = sampled_bytes(None) / 2;
    assert!((counted * 99 / 100..=counted).contains(&sampled_bytes(Some(counted))));
}
