//! How far the rest of the machine slowed a launch, and whether that could explain a change.

use gctest_record::Record;

use crate::effect::Effect;
use crate::metric::{self, Metric};
use crate::units::{Unit, nanos, percent};
use crate::{Launches, Sample, Verdict};

/// A launch is called disturbed if it lost this share of its CPU time, and at least this long.
const NOTABLE_SHARE: f64 = 0.1;
const NOTABLE_NS: f64 = 20e6;
/// Or if others kept this share of the other CPUs busy.
const NOTABLE_LOAD: f64 = 0.5;
/// Two sides were disturbed differently if their slowdowns differ by this share, at this one-sided p.
const LEAST_DIFFERENCE: f64 = 0.02;
const DIFFERENCE_P: f64 = 0.1;

/// One launch's disturbance, as shares.
struct Slowdown {
    /// Time for which others kept it off a CPU, for each second that it ran.
    lost: f64,
    /// How busy others kept the remaining CPUs, which share its caches and perhaps its core.
    load: f64,
    cpu_ns: f64,
}

impl Slowdown {
    fn of(record: &Record) -> Option<Self> {
        let seen = record.disturbance?;
        let [wall_ns, cpu_ns] = [record.wall_ns?, record.cpu_ns?].map(|ns| ns.max(1) as f64);
        let [other, stolen, throttled] =
            [seen.other_cpu_ns, seen.stolen_ns, seen.throttled_ns].map(|ns| ns.unwrap_or(0) as f64);
        let cpus = f64::from(seen.cpus.max(1));
        // Its threads also wait for one another, but others cannot have taken more than they used.
        let waited = match (seen.cpu_wait_ns, seen.other_cpu_ns) {
            (Some(waited), Some(_)) => (waited as f64).min(other),
            (None, Some(_)) => other * cpu_ns / (wall_ns * cpus),
            (waited, None) => waited.unwrap_or(0) as f64,
        };
        // Time is stolen only from busy CPUs, and some of those were busy with others.
        let own_stolen = stolen * cpu_ns / (cpu_ns + other);
        Some(Self {
            lost: (waited + own_stolen + throttled) / cpu_ns,
            load: (other / (wall_ns * (cpus - 1.0).max(1.0))).min(1.0),
            cpu_ns,
        })
    }

    /// The most that it can have been stretched by, if a neighbour on its core halves its speed.
    fn factor(&self) -> f64 {
        (1.0 + self.lost) * (1.0 + self.load)
    }

    fn is_notable(&self) -> bool {
        let lost_much = self.lost >= NOTABLE_SHARE && self.lost * self.cpu_ns >= NOTABLE_NS;
        lost_much || self.load >= NOTABLE_LOAD && self.cpu_ns >= 5.0 * NOTABLE_NS
    }
}

/// How many times as long a launch took, for the CPU time that it lost to others.
pub(crate) fn stretch(record: &Record) -> f64 {
    1.0 + Slowdown::of(record).map_or(0.0, |slowdown| slowdown.lost)
}

/// Whether other work may have shaped this launch's times.
pub fn is_disturbed(record: &Record) -> bool {
    Slowdown::of(record).is_some_and(|slowdown| slowdown.is_notable())
}

/// A warning, if the machine may have shaped this launch's times.
pub(crate) fn of_launch(record: &Record) -> Option<String> {
    let slowdown = Slowdown::of(record).filter(Slowdown::is_notable)?;
    let (seen, wall_ns) = (record.disturbance?, record.wall_ns?.max(1) as f64);
    let notable =
        |ns: Option<u64>| ns.filter(|&ns| ns as f64 >= slowdown.cpu_ns * NOTABLE_SHARE / 3.0);
    let parts = [
        notable(seen.other_cpu_ns)
            .filter(|&ns| ns as f64 >= 0.05 * wall_ns)
            .map(|ns| format!("other processes used {:.1} CPUs", ns as f64 / wall_ns)),
        notable(seen.cpu_wait_ns).map(|ns| format!("its threads waited {} for a CPU", nanos(ns))),
        notable(seen.stolen_ns).map(|ns| format!("the hypervisor took {}", nanos(ns))),
        notable(seen.throttled_ns)
            .map(|ns| format!("its CPU quota held it back for {}", nanos(ns))),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    Some(format!(
        "The machine was busy, so times and pauses may be too long: {}",
        parts.join("; ")
    ))
}

/// One warning for many launches.
pub(crate) fn of_launches<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<String> {
    let records: Vec<_> = records.into_iter().collect();
    if let [only] = records[..] {
        return of_launch(only);
    }
    let slowdowns = records.iter().filter_map(|record| Slowdown::of(record));
    let disturbed = slowdowns.filter(Slowdown::is_notable).count();
    // A median shrugs off a few.
    (4 * disturbed > records.len()).then(|| {
        format!(
            "The machine was busy during {disturbed} of {} launches, so times and pauses may be too \
             long; allocated and promoted bytes are hardly affected",
            records.len()
        )
    })
}

/// The disturbance of a set of launches.
struct Side {
    factors: Sample,
    lost: f64,
    load: f64,
    cpu_ns: f64,
    frequency_khz: Option<f64>,
}

impl Side {
    fn of(launches: &Launches) -> Option<Self> {
        let each: Vec<_> = launches
            .records()
            .map(Slowdown::of)
            .collect::<Option<_>>()?;
        let median =
            |part: fn(&Slowdown) -> f64| Some(Sample::new(each.iter().map(part))?.median());
        let frequencies = launches
            .records()
            .filter_map(|record| record.disturbance?.frequency_khz);
        Some(Self {
            factors: Sample::new(each.iter().map(Slowdown::factor))?,
            lost: median(|one| one.lost)?,
            load: median(|one| one.load)?,
            cpu_ns: median(|one| one.cpu_ns)?,
            frequency_khz: Sample::new(frequencies.map(|khz| khz as f64)).map(|all| all.median()),
        })
    }
}

/// How much more one of two sides was disturbed.
pub(crate) struct Imbalance {
    /// The verdict that it would produce by itself.
    direction: Verdict,
    /// The most that it can have stretched a time.
    factor: f64,
    /// The time that it cost each launch. All of that may have fallen in one pause.
    lost_ns: f64,
    /// The launches ran for a set time, so the disturbed side did less work.
    timed: bool,
    pub reason: String,
}

impl Imbalance {
    /// Each way in which the sides were disturbed differently: by load, and by the CPU's clock.
    pub fn between(baseline: &Launches, candidate: &Launches) -> Vec<Self> {
        let Some((a, b)) = Side::of(baseline).zip(Side::of(candidate)) else {
            return Vec::new();
        };
        let is_timed = |record: &Record| record.app.as_ref().is_some_and(|app| app.timed);
        let timed = baseline.records().chain(candidate.records()).any(is_timed);
        let one_way = |more: &Side, less: &Side, direction, label: &str| {
            let ratio = more.factors.median() / less.factors.median();
            let busier = ratio > 1.0 + LEAST_DIFFERENCE
                && Effect::p_of_rise(&less.factors, &more.factors) <= DIFFERENCE_P;
            let slower = less
                .frequency_khz
                .zip(more.frequency_khz)
                .filter(|(fast, slow)| *slow > 0.0 && fast / slow > 1.0 + LEAST_DIFFERENCE);
            let load = busier.then(|| {
                format!(
                    "it waited {} for a CPU for each second that it ran, against {}, and the other CPUs were {} busy, against {}",
                    Unit::Ns.format(more.lost * 1e9), Unit::Ns.format(less.lost * 1e9), percent(more.load), percent(less.load)
                )
            });
            let clock = slower.map(|(fast, slow)| {
                format!(
                    "its CPU ran at {:.2} GHz, against {:.2}",
                    slow / 1e6,
                    fast / 1e6
                )
            });
            let how: Vec<_> = load.into_iter().chain(clock).collect();
            (!how.is_empty()).then(|| Self {
                direction,
                factor: ratio.max(1.0) * slower.map_or(1.0, |(fast, slow)| fast / slow),
                lost_ns: if busier {
                    (more.lost - less.lost).max(0.0) * more.cpu_ns
                } else {
                    0.0
                },
                timed,
                reason: format!("{label} was disturbed more: {}", how.join("; ")),
            })
        };
        let both = [
            one_way(&b, &a, Verdict::Worse, &candidate.label),
            one_way(&a, &b, Verdict::Better, &baseline.label),
        ];
        both.into_iter().flatten().collect()
    }

    /// Whether it could have produced this verdict, or have hidden a change behind `same`.
    pub fn explains(&self, verdict: Verdict, a: &Metric, b: &Metric, margin: f64) -> bool {
        if verdict == Verdict::Inconclusive || !self.timed && !is_timing(&a.name, a.unit) {
            return false;
        } else if verdict == Verdict::Same {
            return self.factor > 1.0 + margin;
        }
        let (slow, fast) = if verdict == Verdict::Worse {
            (b, a)
        } else {
            (a, b)
        };
        let is_whole_run = [metric::WALL, metric::CPU].contains(&a.name.as_str());
        let lost_ns = if a.unit == Unit::Ns && !is_whole_run {
            self.lost_ns
        } else {
            0.0
        };
        let at_best = (slow.sample.median() - lost_ns) / self.factor;
        // A frame is missed by any delay past its slack, so there is no bound on their number.
        let within_reach =
            a.name == metric::MISSED_FRAMES || at_best <= fast.sample.median() * (1.0 + margin);
        within_reach && (self.timed || verdict == self.direction)
    }
}

/// Whether a busy machine changes this metric.
pub(crate) fn is_timing(name: &str, unit: Unit) -> bool {
    matches!(unit, Unit::Ns | Unit::NsPerOp) || name == metric::MISSED_FRAMES
}
