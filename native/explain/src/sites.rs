//! Which lines are guilty of a cause, and what a reader should know of that evidence.

use std::collections::BTreeMap;

use gctest_analysis::units::{bytes, count, counted, nanos};
use gctest_record::{CommonCaller, Measure, NoLines, Record, Site, Stacks};

use crate::cause::Cause;

/// With less than five samples' worth, chance would choose the site.
const LEAST_BYTES: u64 = 500_000;
const LEAST_PINS: u64 = 3;
const LEAST_FINALIZED: u64 = 100;
const NOTABLE_NS: u64 = 10_000_000;
const MOST_GUILTY: usize = 5;
/// A site with less is named only if none has more.
const LEAST_SHARE: f64 = 0.05;
const MOST_ALLOCATING: usize = 10;
const LEAST_ALLOCATING: f64 = 0.005;

/// What a line does to be guilty of `cause`. `None` if samples cannot show that.
pub(crate) fn measure(cause: Cause, record: &Record) -> Option<Measure> {
    let waits = || {
        record
            .collections()
            .into_iter()
            .flatten()
            .flat_map(|found| &found.waits)
    };
    Some(match cause {
        Cause::Induced => Measure::Induced,
        Cause::AddedPressure => Measure::Suggested,
        Cause::PinnedHeap => Measure::PinnedHeap,
        Cause::LargeObjects => Measure::Large,
        Cause::BackgroundWait if 2 * waits().filter(|of| of.large).count() >= waits().count() => {
            Measure::Large
        }
        // What start-up builds is not what goes on surviving.
        Cause::Survival
            if record
                .stacks
                .as_ref()
                .is_some_and(|of| of.total().late_survived_bytes >= LEAST_BYTES) =>
        {
            Measure::LateSurvived
        }
        Cause::Survival => Measure::Survived,
        Cause::Growth => Measure::Grown,
        Cause::Pinning => Measure::Pinned,
        Cause::Finalizers => Measure::Finalized,
        Cause::SmallBudget => Measure::Small,
        _ => return None,
    })
}

fn is_of_calls(measure: Measure) -> bool {
    matches!(measure, Measure::Induced | Measure::Suggested)
}

/// The guiltiest first.
pub(crate) fn guilty(measure: Measure, record: &Record) -> Vec<Site> {
    let least = match measure {
        _ if is_of_calls(measure) => 1,
        Measure::Pinned => LEAST_PINS,
        // Their number is known for each type, so one sample can say where that type is made.
        Measure::Finalized => LEAST_FINALIZED,
        // Where few samples could be followed, each stands for more bytes.
        Measure::Survived | Measure::LateSurvived | Measure::Grown => {
            let unjudged = record
                .stacks
                .as_ref()
                .map_or(0, |of| of.unjudged_percent.min(99));
            LEAST_BYTES * 100 / u64::from(100 - unjudged)
        }
        _ => LEAST_BYTES,
    };
    let stacks = record
        .stacks
        .as_ref()
        .filter(|of| measure.of(&of.total()) >= least);
    let mut sites = stacks.map_or(Vec::new(), |stacks| stacks.sites(measure));
    let notable = sites.partition_point(|site| site.share >= LEAST_SHARE);
    // Where no sample met the commonest finalized type, a rare one's line would take its blame.
    let spread = if measure == Measure::Finalized { 0 } else { 3 };
    sites.truncate(if notable == 0 {
        spread
    } else {
        notable.min(MOST_GUILTY)
    });
    sites
}

/// Whether a run with `--allocations` would know what this record does not.
pub(crate) fn is_unsampled(measure: Measure, record: &Record) -> bool {
    let needs_following = matches!(
        measure,
        Measure::Survived | Measure::Grown | Measure::Pinned | Measure::Finalized
    );
    record.stacks.as_ref().is_none_or(|stacks| {
        needs_following && stacks.followed_collections == 0
            || !is_of_calls(measure) && stacks.types.is_empty()
            || stacks.frames.iter().all(|frame| frame.method.is_empty())
    })
}

/// Such as `94% of the survivors come from one line, which makes only 9% of the bytes:`.
pub(crate) fn introduce(measure: Measure, sites: &[Site], stacks: &Stacks) -> String {
    let Some(first) = sites.first() else {
        return "Too few samples show this to name a line. A longer run would have more.".into();
    };
    let total = stacks.total();
    let (what, verb) = match measure {
        Measure::Induced | Measure::Suggested | Measure::Triggered => ("the calls", "come"),
        Measure::PinnedHeap => ("the pinned arrays' bytes", "come"),
        Measure::Large => ("the large objects' bytes", "come"),
        Measure::Survived | Measure::LateSurvived => ("the survivors", "come"),
        Measure::Grown => ("what stays alive", "comes"),
        Measure::Pinned => ("what stays pinned", "comes"),
        Measure::Finalized => ("the finalized objects", "come"),
        Measure::Small | Measure::Allocated => ("the bytes", "come"),
    };
    let is_alike = |site: &&Site| {
        site.place.location() == first.place.location() && site.place.method == first.place.method
    };
    let unit = if first.place.line.is_some() {
        "line"
    } else {
        "method"
    };
    let share: f64 = sites.iter().map(|site| site.share).sum();
    let made = sites
        .iter()
        .map(|site| Measure::Allocated.share(&site.sampled, &total))
        .sum::<f64>();
    let (source, makes) = match sites.iter().all(|site| is_alike(&site)) {
        true => (format!("one {unit}"), "makes"),
        false => (format!("these {unit}s"), "make"),
    };
    let is_spread = first.share < LEAST_SHARE;
    let contrast = match !is_of_calls(measure) && !is_spread && made < share / 3.0 {
        true => format!(", which {makes} only {} of all bytes", whole_percent(made)),
        false => String::new(),
    };
    let spread = if is_spread {
        format!("No {unit} stands out. ")
    } else {
        String::new()
    };
    format!(
        "{spread}{} of {what} {verb} from {source}{contrast}:",
        whole_percent(share)
    )
}

/// Many lines of a library can make what one call to it keeps.
pub(crate) fn common_caller(
    measure: Measure,
    sites: &[Site],
    stacks: &Stacks,
) -> Option<CommonCaller> {
    sites.first().filter(|first| first.share < 0.5)?;
    let caller = stacks.common_caller(measure)?;
    let listed = sites
        .iter()
        .filter(|site| site.place.method == caller.place.method);
    (listed.map(|site| site.share).sum::<f64>() < 0.5).then_some(caller)
}

/// Samples support no finer figure.
pub fn whole_percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 0.5 => "<1%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// Where the most bytes come from, guilty or not.
pub(crate) fn allocating(record: &Record) -> Vec<Site> {
    let Some(stacks) = &record.stacks else {
        return Vec::new();
    };
    let mut sites = stacks.sites(if stacks.types.is_empty() {
        Measure::Triggered
    } else {
        Measure::Allocated
    });
    sites.retain(|site| site.share >= LEAST_ALLOCATING);
    sites.truncate(MOST_ALLOCATING);
    sites
}

/// What limits `shown`, and how to get more, a sentence or two each.
pub(crate) fn notes<'a>(
    record: &Record,
    shown: impl Iterator<Item = &'a Site> + Clone,
) -> Vec<String> {
    let Some(stacks) = &record.stacks else {
        return Vec::new();
    };
    let mut lineless = BTreeMap::<_, Vec<_>>::new();
    for site in shown.clone() {
        if let Some(why) = site.no_line {
            let names = lineless.entry(why).or_default();
            names.extend(Some(&*site.assembly).filter(|name| !names.contains(name)));
        }
    }
    let mut notes = Vec::from_iter(
        lineless
            .into_iter()
            .map(|(why, names)| no_lines(record, why, &names.join(", "))),
    );
    if shown
        .clone()
        .any(|site| site.place.line.is_some() && !site.place.exact)
    {
        notes.push("A line that is only near could not be confirmed in the assembly: the code may be a few lines away, or in a method that it calls.".into());
    }
    let total = stacks.total();
    let siteless = stacks
        .stacks
        .iter()
        .filter(|stack| stacks.site_depth(stack).is_none());
    let siteless: f64 = siteless
        .map(|stack| Measure::Allocated.share(&stack.sampled, &total))
        .sum();
    if siteless >= LEAST_SHARE {
        notes.push(format!(
            "{} of the bytes have no site, since the trace names none of their methods.",
            whole_percent(siteless)
        ));
    }
    if stacks.merged_stacks > 0 {
        notes.push(format!(
            "A record keeps {} stacks, so the {} rarest were merged.",
            count(gctest_record::MAX_STACKS as u64),
            count(stacks.merged_stacks)
        ));
    }
    let added = record
        .collections()
        .into_iter()
        .flatten()
        .filter_map(|found| found.sampling_ns);
    let added_ns = added.fold(0, u64::saturating_add);
    if added_ns >= NOTABLE_NS {
        notes.push(format!(
            "Sampling itself paused the program for {}, which no figure here includes.",
            nanos(added_ns)
        ));
    }
    if total.samples > 0 {
        let periodic = match stacks.random {
            true => "",
            false => {
                " One came after every 100 KB, so a program that repeats in that rhythm can skew them."
            }
        };
        notes.push(format!(
            "Shares come from {} of {}.{periodic}",
            counted(total.samples as usize, "sample"),
            bytes(total.allocated_bytes)
        ));
    }
    notes
}

fn no_lines(record: &Record, why: NoLines, names: &str) -> String {
    let names = if names.is_empty() { "some code" } else { names };
    let (reason, cure) = match why {
        NoLines::NoPdb => (
            "no PDB was found",
            "Build with DebugType=portable or embedded, or give --symbols DIR.",
        ),
        NoLines::StalePdb => (
            "the PDB is of another build",
            "Give --symbols DIR with the build that ran, or record again.",
        ),
        NoLines::DamagedPdb => ("the PDB is damaged", "Build again, or give --symbols DIR."),
        NoLines::WindowsPdb => (
            "the PDB is in the Windows format",
            "Build with DebugType=portable.",
        ),
        NoLines::Precompiled if record.environment.os == "Tizen" => (
            "it ran precompiled",
            "Build it without ReadyToRun, and let `gctest device run --allocations` install it.",
        ),
        NoLines::Precompiled => (
            "it ran precompiled",
            "Record with --env DOTNET_ReadyToRun=0.",
        ),
        NoLines::Optimised => {
            return format!(
                "A site in {names} has no line, since its optimised code does not tell which. \
                 To find it, record once with COMPlus_JITMinOpts=1 in the program's environment."
            );
        }
        NoLines::NoMap => (
            "the trace does not map its code",
            "Record with gctest's --allocations.",
        ),
    };
    format!("There are no lines for {names}, since {reason}. {cure}")
}
