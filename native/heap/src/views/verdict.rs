use std::io;

use gctest_report::units::{Unit, bytes, count, counted, nanos};
use gctest_report::{Block, Case, Document, Table};

use super::{explorer, note_on_missing, subject};
use crate::census::Census;
use crate::growth::{FEWEST_FOLLOWED, FEWEST_UNFOLLOWED};
use crate::leak::{Kind, Leak};
use crate::names;
use crate::verdict::{Moment, Outcome, Verdict};

/// JSON has them all.
const LEAKS_SHOWN: usize = 20;
const UNSURE_SHOWN: usize = 5;

impl Leak {
    /// Such as `2,000 objects and 1.10 MiB a second, through 5 snapshots`.
    fn pace(&self) -> String {
        let (objects, size, unit) = match self.objects_per_second.zip(self.bytes_per_second) {
            Some((objects, size)) if objects >= 1.0 || self.gained_objects == 0 => {
                (objects, size, " a second")
            }
            Some((objects, size)) if objects * 60.0 >= 1.0 => {
                (objects * 60.0, size * 60.0, " a minute")
            }
            Some((objects, size)) => (objects * 3600.0, size * 3600.0, " an hour"),
            None => (
                self.gained_objects as f64,
                self.gained_bytes as f64,
                " more",
            ),
        };
        let objects = match () {
            () if self.gained_objects == 0 => String::new(),
            () if objects < 10.0 && objects.fract() != 0.0 => format!("{objects:.1} objects and "),
            () => format!("{} and ", counted(objects.round() as usize, "object")),
        };
        format!(
            "{objects}{}{unit}, through {} snapshots",
            Unit::Bytes.format(size.round()),
            self.snapshots
        )
    }

    fn headline(&self) -> String {
        format!(
            "{} keeps growing: {}.",
            names::title(&self.type_name),
            self.pace()
        )
    }

    fn finding(&self, title: String) -> Block {
        let others = self
            .other_paths
            .iter()
            .map(|path| format!("also held by {path}"));
        let sites = self.sites.iter().flatten().map(|site| {
            let (place, method) = (&site.place, site.place.short_method());
            let held = site
                .type_name
                .as_deref()
                .map(names::short)
                .filter(|name| *name != names::short(&self.type_name));
            let what = held
                .map(|name| format!("its {name} is "))
                .unwrap_or_default();
            match place.location() {
                Some(line) if place.exact => format!("{what}allocated at {line}, in {method}"),
                Some(line) => format!("{what}allocated {line}, in {method}"),
                None => format!("{what}allocated in {method}"),
            }
        });
        let unsampled = self
            .sites
            .as_ref()
            .filter(|sites| sites.is_empty())
            .map(|_| {
                "none of its allocations was sampled; a longer --every gives more samples".into()
            });
        let now = format!(
            "now {}, which keep {} alive",
            counted(self.objects as usize, "object"),
            bytes(self.bytes)
        );
        let now = if self.objects == 1 {
            format!("now {}", bytes(self.bytes))
        } else {
            now
        };
        Block::Finding(gctest_report::Finding {
            title,
            evidence: self.path.to_string(),
            details: others.chain(sites).chain(unsampled).chain([now]).collect(),
            advice: self.advice.clone(),
        })
    }
}

impl Verdict {
    pub fn answer(&self) -> String {
        let taken = counted(self.snapshots.len(), "snapshot");
        let (first, last) = (self.snapshots.first(), self.snapshots.last());
        let change = |of: fn(&Moment) -> Option<u64>| {
            let [first, last] = [first, last].map(|moment| bytes(moment.and_then(of).unwrap_or(0)));
            format!("from {first} to {last}")
        };
        let heap = change(|moment| Some(moment.bytes));
        match self.outcome {
            Outcome::Leak if self.leaks.len() == 1 => self.leaks[0].headline(),
            Outcome::Leak => format!(
                "{} holders keep growing. The fastest holds {}: {}.",
                self.leaks.len(),
                names::title(&self.leaks[0].type_name),
                self.leaks[0].pace()
            ),
            Outcome::NoLeak if self.unsure.is_empty() && self.heap_climbs() => format!(
                "No one holder keeps growing, but the heap grew in each interval, {heap}. Watch for longer to be sure."
            ),
            Outcome::NoLeak if self.unsure.is_empty() => {
                format!("Nothing keeps growing, through {taken}. The heap went {heap}.")
            }
            Outcome::NoLeak => format!(
                "No leak shows in {taken}, though something grew that may well stop. Watch for longer to be sure."
            ),
            Outcome::ProcessGrows => format!(
                "The process keeps growing, and its heap does not. It went {}, and its live objects {heap}. The rest is native memory, or space that the collector keeps; `gctest explain` tells which, from a recording by `gctest attach` or, on a device, `gctest device run --app`.",
                change(|moment| moment.about.resident_bytes)
            ),
            Outcome::Idle => format!(
                "It cannot be told whether anything leaks: the program seems to have been idle between snapshots. The heap went {heap}. Keep it at its usual work through all {taken}."
            ),
            Outcome::TooFewSnapshots => format!(
                "It cannot be told from {taken} whether anything leaks. That takes {FEWEST_FOLLOWED} that `gctest leaks` took in one go, or {FEWEST_UNFOLLOWED} of any kind."
            ),
        }
    }

    pub fn document(&self) -> Document {
        let subject = self.snapshots.last().map(|last| subject("in", &last.about));
        let mut document = Document::new(
            format!("Leaks{}", subject.unwrap_or_default()),
            self.answer(),
        );
        for (rank, leak) in (1..).zip(self.leaks.iter().take(LEAKS_SHOWN)) {
            document.blocks.push(leak.finding(match self.leaks.len() {
                1 => "What holds it:".into(),
                _ => format!("{rank}. {}", leak.headline()),
            }));
        }
        if self.leaks.len() > LEAKS_SHOWN {
            document.note(format!(
                "--json lists {} more.",
                self.leaks.len() - LEAKS_SHOWN
            ));
        }
        if !self.unsure.is_empty() {
            document
                .blocks
                .push(Block::Heading("Too early to tell".into()));
        }
        let unsure = self.unsure.iter().take(UNSURE_SHOWN);
        document.facts(
            unsure
                .map(|leak| {
                    (
                        format!("grew by {}", bytes(leak.gained_bytes)),
                        match leak.kind {
                            Kind::FixedArray => {
                                format!("{}, in an array that has kept its size", leak.path)
                            }
                            _ => leak.path.to_string(),
                        },
                    )
                })
                .collect(),
        );
        document.blocks.push(Block::Heading("The snapshots".into()));
        document.table(self.table());
        if let Some(note) = note_on_missing(&self.missing_assemblies)
            .filter(|_| self.leaks.len() + self.unsure.len() > 0)
        {
            document.note(note);
        }
        document
    }

    fn table(&self) -> Table {
        type Column<'a> = (&'a str, &'a dyn Fn(usize, &Moment) -> Option<String>);
        let since = |moment: &Moment| {
            moment
                .about
                .taken_at_ns?
                .checked_sub(self.snapshots[0].about.taken_at_ns?)
        };
        let columns: [Column; 7] = [
            ("snapshot", &|at, _| Some((at + 1).to_string())),
            ("time", &|_, moment| {
                since(moment).map(|ns| format!("{:.1} s", ns as f64 / 1e9))
            }),
            ("objects", &|_, moment| Some(count(moment.objects))),
            ("heap", &|_, moment| Some(bytes(moment.bytes))),
            (
                if self.leaks.len() > 1 {
                    "the fastest leak"
                } else {
                    "the leak"
                },
                &|at, _| Some(bytes(self.leaks.first()?.bytes_by_snapshot[at])),
            ),
            ("process", &|_, moment| {
                moment.about.resident_bytes.map(bytes)
            }),
            ("stopped for", &|_, moment| {
                moment.about.stopped_ns.map(nanos)
            }),
        ];
        let moments = || self.snapshots.iter().enumerate();
        let known: Vec<_> = columns
            .iter()
            .filter(|(_, of)| moments().any(|(at, moment)| of(at, moment).is_some()))
            .collect();
        let row = |(at, moment)| {
            known
                .iter()
                .map(|(_, of)| of(at, moment).unwrap_or("-".into()))
                .collect()
        };
        Table::new(
            known.iter().map(|(name, _)| name),
            moments().map(row).collect::<Vec<Vec<_>>>(),
        )
    }

    /// With the census of the last snapshot to explore.
    pub fn page(&self, last: Option<&Census>) -> String {
        let mut document = self.document();
        document.blocks.extend(last.map(explorer::of));
        document.to_html()
    }

    /// A failure for each leak. A verdict that cannot tell is a skipped test.
    pub fn to_junit(&self) -> io::Result<Vec<u8>> {
        let leaks = self.leaks.iter().map(|leak| Case {
            name: leak.path.to_string(),
            element: Some("failure"),
            message: format!("{} What to do: {}", leak.headline(), leak.advice),
        });
        let whole = self.leaks.is_empty().then(|| Case {
            name: "nothing keeps growing".into(),
            element: (self.outcome != Outcome::NoLeak).then_some("skipped"),
            message: self.answer(),
        });
        gctest_report::cases_to_junit(
            "gctest.leaks",
            &self.document(),
            &Vec::from_iter(leaks.chain(whole)),
        )
    }
}
