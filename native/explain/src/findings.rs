//! Which causes matter in a launch, and the figures that show each.

use std::collections::HashSet;

use gctest_record::{Collection, Condition, Record, total};
use gctest_settings::Collector;

use crate::advice::{self, Advice};
use crate::blame::{HIGH_SURVIVAL, gen0_survival};
use crate::cause::Cause;
use crate::evidence::{Evidence, FRAME_NS, MILLISECOND, Tally};
use crate::finding::{Finding, share};
use crate::growth::{objects_after, objects_in};
use gctest_analysis::units::{self, bytes, count, counted, nanos};
use gctest_analysis::{is_disturbed, metric};

const MIB: u64 = 1 << 20;
/// Collections a second, from which their fixed cost can matter.
const FREQUENT: f64 = 100.0;

impl Evidence<'_> {
    /// The evidence and the advice, if the cause matters: by its own rule, or since it `makes_spikes`.
    pub fn judge(&self, cause: Cause, makes_spikes: bool) -> Option<(String, Advice)> {
        let (whole, late) = (self.whole.of(cause), self.late.of(cause));
        let steady = self.late.matters(late) && self.late.recurs(late);
        let works_beside = self.background_cpu_ns(whole) >= Some(self.least_background_ns());
        let repeats = late.collections.len() >= 2
            && (self.late.matters(late) || works_beside || makes_spikes);
        let some = format!(
            "{} of {}",
            count(whole.collections.len() as u64),
            counted(self.whole.collections, "collection")
        );
        let pause = nanos(late.typical(|found| Some(found.pause_ns())));
        let roots = |pick: fn(&gctest_record::ByRoot) -> u64| {
            let time = nanos(late.typical(|found| Some(pick(&found.mark_ns?))));
            format!(
                "{time} of a {pause} pause, and found {} alive",
                bytes(late.typical(|found| Some(pick(&found.marked_bytes?))))
            )
        };
        let evidence = match cause {
            Cause::Induced
                if (self.whole.matters(whole) || works_beside) && late.collections.len() >= 2
                    || whole.longest_ns >= FRAME_NS =>
            {
                format!(
                    "{some} were asked for by code, not by allocation. The longest paused for {}.",
                    nanos(
                        whole.most(|one| one.pauses.iter().map(|pause| pause.duration_ns).max())?
                    )
                )
            }
            // Where the threads' CPU time is not known, how long they ran stands for it.
            Cause::AddedPressure
                if repeats
                    || whole.collections.len() >= 3
                        && whole.background_ns >= self.whole.wall_ns / 50 =>
            {
                format!(
                    "{some} were suggested to the collector, as GC.AddMemoryPressure does, and GC.Collect when it is optimized or not blocking. \
                 Each goes through the whole heap, which takes CPU time even where no pause shows it."
                )
            }
            Cause::LargeObjects if repeats => self.large_objects(&some),
            Cause::PinnedHeap if repeats => format!(
                "{some} were triggered by arrays from GC.AllocateArray with pinned: true, and only a full collection frees those."
            ),
            Cause::SyncBlocks if self.late.matters(late) && late.collections.len() >= 2 => format!(
                "There were about {} sync blocks, and every collection visits them all. They took {}.",
                count(late.typical(|found| found.sync_blocks.map(u64::from))),
                late.on_average()
            ),
            Cause::Survival => return self.survival(makes_spikes),
            Cause::OldToYoung if steady => {
                format!(
                    "In {some}, searching older objects for references to young ones was slow. It typically took {}.",
                    roots(|by| by.older)
                )
            }
            Cause::Stacks if steady && !self.waits_for_heaps(late) => format!(
                "In {some}, scanning stacks was slow. It typically took {}.",
                roots(|by| by.stacks)
            ),
            Cause::Pinning => self.pinning(&some, steady)?,
            Cause::Finalizers if self.late.matters(late) && late.collections.len() >= 2 => format!(
                "{some} kept dead objects for their finalizers, typically {} of them. Each is promoted with all that it refers to, and needs a second collection.",
                count(late.typical(|found| found.finalizer_survivors.map(u64::from)))
            ),
            Cause::Handles if steady => format!(
                "There were about {} handles. They and what they keep took {}.",
                count(late.typical(|found| found.handles.map(u64::from))),
                late.on_average()
            ),
            Cause::Growth => return self.growth(),
            Cause::MemoryPressure if self.whole.matters(whole) => {
                return Some(self.memory_pressure(&some));
            }
            Cause::SlowSuspension => self.slow_suspension(&some, steady)?,
            Cause::SmallBudget => {
                let budget = late.typical(|found| found.gen0_budget_bytes);
                return small_budget(
                    self.record,
                    late.collections.len() as u64,
                    late.ns,
                    self.late.wall_ns,
                    budget,
                );
            }
            Cause::BackgroundWait
                if self.whole.of_time(whole) >= 0.01 && whole.collections.len() >= 2
                    || whole.longest_ns >= FRAME_NS =>
            {
                return Some(self.background_wait());
            }
            _ => return None,
        };
        Some((evidence, advice::in_code(cause, self.record)))
    }

    /// The CPU time from which background collections matter. A busy machine stretches a run, but not its CPU time.
    fn least_background_ns(&self) -> u64 {
        let of_cpu = self.record.cpu_ns.map_or(u64::MAX, |ns| ns / 10);
        of_cpu.clamp(self.whole.wall_ns / 100, self.whole.wall_ns / 20)
    }

    /// Server GC's time for stacks includes the wait for each heap's thread to get a CPU, which takes under a frame as a rule.
    fn waits_for_heaps(&self, tally: &Tally) -> bool {
        is_disturbed(self.record)
            && tally.most(|found| found.heaps) > Some(1)
            && tally.typical(|found| Some(found.mark_ns?.stacks)) < FRAME_NS
    }

    fn large_objects(&self, some: &str) -> String {
        let allocated = self.record.known_collections().iter();
        let allocated = allocated.filter_map(|found| found.large_allocated_bytes);
        let amount = allocated
            .reduce(u64::saturating_add)
            .map_or(String::new(), |all| {
                format!(" The run allocated at least {} of them.", bytes(all))
            });
        format!(
            "{some} were triggered by allocating large objects, and only a full collection frees those.{amount}"
        )
    }

    fn survival(&self, makes_spikes: bool) -> Option<(String, Advice)> {
        let late = self.late.of(Cause::Survival);
        let young = |figure: fn(&Collection) -> Option<f64>| {
            late.median(|found| figure(found).filter(|_| found.generation < 2))
        };
        let rate = young(gen0_survival).or(late.median(gen0_survival))?;
        let visible = late.count(|found| found.pause_ns() >= FRAME_NS);
        let costly = self.late.of_time(late) >= 0.05
            || self.stutters(self.whole.of(Cause::Survival)) >= 2
            || self.late.recurs(late)
                && self.late.matters(late)
                && (rate >= HIGH_SURVIVAL || visible * 2 > late.collections.len());
        if !(costly || makes_spikes) || !self.survivors_arrive {
            return None;
        }
        let survivors = late.typical(|found| Some(found.survival.first()?.survived_bytes));
        let again = late.median(|found| found.survival.get(1)?.rate());
        let fate = again.map_or(String::new(), |share| {
            format!(" Of gen1, {} survived again.", units::percent(share))
        });
        let evidence = format!(
            "Typically {} of gen0 survived a collection: {} to mark and move, in a pause of {}.{fate}",
            units::percent(rate),
            bytes(survivors),
            nanos(late.typical(|found| Some(found.pause_ns())))
        );
        let mut in_code = advice::in_code(Cause::Survival, self.record);
        match self.keeps_survivors() {
            Some(true) => in_code = advice::kept_survivors(),
            None if again >= Some(0.9) => in_code.text += " If they fill a cache, give it a bound.",
            _ => {}
        }
        // A larger gen0 makes the longest pauses longer.
        if !costly {
            return Some((evidence, in_code));
        }
        // However large gen0 is, no more can survive it than is alive at once.
        let alive = match again {
            Some(share) if share < HIGH_SURVIVAL => survivors.saturating_add(survivors / 2),
            _ => late
                .collections
                .iter()
                .filter_map(|found| objects_after(found))
                .min()
                .unwrap_or(u64::MAX)
                .max(survivors),
        };
        let budget = late.typical(|found| found.gen0_budget_bytes);
        let halving = (2.0 * budget as f64 * alive as f64 / survivors.max(1) as f64) as u64;
        Some((
            evidence,
            advice::survival(in_code, self.record, budget, halving),
        ))
    }

    /// Whether most of what survived gen0 after start-up is still there at the end. `None` if no full collection looked.
    fn keeps_survivors(&self) -> Option<bool> {
        let all = self.record.collections()?;
        let late = &all[(all.len() - self.late.collections).saturating_sub(1)..];
        let (before, since) = late.split_first()?;
        let old = |one| total([objects_in(one, 1), objects_in(one, 2)]);
        let kept = old(since.last()?).saturating_sub(old(before));
        // A background collection moves nothing out of gen0.
        let moving = since.iter().filter(|one| !one.background);
        let arrived = total(moving.filter_map(|one| Some(one.survival.first()?.survived_bytes)));
        let stays = kept > arrived / 2;
        (!stays || since.iter().any(|one| one.generation == 2)).then_some(stays)
    }

    /// How many of these collections made `frames` miss a frame.
    pub fn stutters(&self, tally: &Tally) -> usize {
        let missed = self.record.frames.iter().flat_map(|frames| &frames.missed);
        let blamed: HashSet<u64> = missed.filter_map(|miss| miss.collection).collect();
        tally.count(|found| blamed.contains(&found.index))
    }

    /// Pins cost memory even where they cost little time.
    fn pinning(&self, some: &str, steady: bool) -> Option<String> {
        let late = self.late.of(Cause::Pinning);
        let gaps = late.typical(|found| {
            let young = found.generations.get(..2)?;
            let size = total([young[0].after_bytes, young[1].after_bytes]);
            Some(match young[0].fragmentation_after_bytes {
                Some(_) => size.saturating_sub(total([objects_in(found, 0), objects_in(found, 1)])),
                // gen0 holds nothing but pins and the gaps between them.
                None => young[0]
                    .after_bytes
                    .saturating_sub(found.survival.first()?.survived_bytes),
            })
        });
        let heap = late.typical(|found| found.heap_after_bytes);
        // The collector may give up on the gaps, and pass them on to gen2.
        let passed_on = late.typical(|found| {
            let gen2 = found.generations.get(2)?.fragmentation_after_bytes;
            Some(
                gen2.filter(|_| found.conditions.contains(&Condition::YoungFragmented))
                    .unwrap_or(0),
            )
        });
        let gaps = gaps.saturating_add(passed_on).min(heap);
        let wasteful = self.late.recurs(late) && gaps >= MIB.max(heap / 4);
        (steady || wasteful).then(|| {
            format!(
                "{some} had to work around pinned objects, typically {} of them. That left {} of gaps between them, {} of the heap.",
                count(late.typical(|found| found.pinned_objects.map(u64::from))),
                bytes(gaps),
                share(gaps, heap)
            )
        })
    }

    fn slow_suspension(&self, some: &str, steady: bool) -> Option<String> {
        let [whole, late] =
            [&self.whole, &self.late].map(|period| period.of(Cause::SlowSuspension));
        // On a busy machine any program is slow to stop now and then, and the record's warning says so.
        let busy = is_disturbed(self.record);
        let waits = || late.collections.iter().flat_map(|found| &found.pauses);
        let longer_than = |ns: u64| waits().filter(|pause| pause.suspend_ns >= ns).count();
        // A thread that waits for a CPU gets one within a frame, as a rule.
        let stands_out = match busy {
            true => steady && longer_than(FRAME_NS) >= (self.late.collections / 2).max(5),
            false => steady && self.late.of_time(late) >= 0.01 || longer_than(3 * FRAME_NS) >= 2,
        };
        stands_out.then(|| format!(
            "In {some}, the runtime waited over 1 ms for a thread to stop, while the others stood still. The longest wait was {}.{}",
            nanos(whole.longest_ns),
            if busy { " Other work kept the machine busy, which may be the whole cause." } else { "" }
        ))
    }

    fn growth(&self) -> Option<(String, Advice)> {
        let growth = self.blame.growth.as_ref()?;
        let ((first, from), (last, to)) = (growth.from, growth.to);
        let full = growth.full;
        let proof = match full < first {
            true => format!(
                "It grew as fast up to collection {full}, the last full one, which found it all alive. A longer run would show whether the rest is."
            ),
            false => format!("Collection {full}, a full one, did not bring it back."),
        };
        let evidence = format!(
            "What was alive, without the gaps between objects, grew from {} after collection {first} to {} after collection {last}{}, and was still growing. {proof}",
            bytes(from),
            bytes(to),
            if growth.large {
                ", mostly in large objects"
            } else {
                ""
            }
        );
        Some((evidence, advice::in_code(Cause::Growth, self.record)))
    }

    fn memory_pressure(&self, some: &str) -> (String, Advice) {
        let tally = self.whole.of(Cause::MemoryPressure);
        let at_limit = [Condition::BeforeOutOfMemory, Condition::NearHardLimit];
        let last_tries = tally.count(|one| at_limit.iter().any(|it| one.conditions.contains(it)));
        let live = tally.most(|found| objects_after(found).filter(|_| found.generation == 2));
        let alive = live.map_or(String::new(), |live| {
            format!(" Up to {} was alive.", bytes(live))
        });
        let collector = Collector::of(self.record);
        let limit = collector.heap_limit();
        let load = tally.most(|found| found.memory_load_percent);
        let is_loaded = load.map(u64::from) >= Some(collector.high_memory_percent());
        let heap = tally.most(|found| found.heap_after_bytes);
        let is_told = tally.count(|found| found.reason.is_low_memory()) > 0;
        if last_tries > 0
            || limit.is_some_and(|limit| heap > Some(limit / 2) || !is_loaded && !is_told)
        {
            let limit_text = limit.map_or(String::new(), |limit| format!(" of {}", bytes(limit)));
            let tries = match last_tries {
                0 => String::new(),
                _ => format!(
                    ", {} of them as full collections to avoid an OutOfMemoryException",
                    count(last_tries as u64)
                ),
            };
            let evidence =
                format!("{some} were forced by the heap's limit{limit_text}{tries}.{alive}");
            return (
                evidence,
                advice::raise_limit(
                    self.record,
                    limit.max(live.map(|live| live.saturating_add(live / 2))),
                ),
            );
        }
        let load_text = load.map_or(String::new(), |load| {
            format!(", with up to {load}% of it in use")
        });
        let evidence = format!(
            "{some} were brought on by the system's or the container's memory running low{load_text}.{alive}"
        );
        (evidence, advice::memory_load(self.record, load))
    }

    fn background_wait(&self) -> (String, Advice) {
        let tally = self.whole.of(Cause::BackgroundWait);
        let waits = || tally.collections.iter().flat_map(|found| &found.waits);
        let large = waits().filter(|wait| wait.large).count() * 2 >= waits().count();
        let evidence = format!(
            "A thread had to wait {}, for up to {}, until a background collection let it allocate {}.",
            counted(waits().count(), "time"),
            nanos(waits().map(|wait| wait.duration_ns).max().unwrap_or(0)),
            if large {
                "a large object"
            } else {
                "while memory was short"
            }
        );
        let advice = if large {
            advice::in_code(Cause::LargeObjects, self.record)
        } else {
            advice::memory_load(self.record, None)
        };
        (evidence, advice)
    }
}

/// Cheap collections matter by their number. The smaller the budget, the easier the cure.
fn small_budget(
    record: &Record,
    collections: u64,
    pause_ns: u64,
    wall_ns: u64,
    budget: u64,
) -> Option<(String, Advice)> {
    let rate = collections as f64 * 1e9 / wall_ns.max(1) as f64;
    let least_share = match budget / MIB {
        0..2 => 0.01,
        2..4 => 0.04,
        4..8 => 0.15,
        _ => 0.3,
    };
    // A busy machine slows the program, so a tiny budget counts at a lower rate.
    let frequent = if budget < 2 * MIB {
        FREQUENT / 2.0
    } else {
        FREQUENT
    };
    (budget > 0 && collections >= 20 && rate >= frequent && pause_ns as f64 >= least_share * wall_ns as f64).then(|| {
        let evidence = format!(
            "gen0 filled {} times a second, after {} each time. Its pauses were short, {} on average, but took {} of the time.",
            count(rate as u64),
            bytes(budget),
            nanos(pause_ns / collections),
            share(pause_ns, wall_ns)
        );
        (evidence, advice::small_budget(record, budget))
    })
}

/// Totals can show only many short young collections.
pub(crate) fn from_counters(record: &Record) -> Option<Finding> {
    let ([gen0, gen1, gen2], pause_ns) = (
        record.gc.as_ref()?.collections,
        metric::pause_total_ns(record)?,
    );
    let young = gen0.saturating_add(gen1);
    if gen2 > young / 10 || pause_ns > young.saturating_mul(MILLISECOND / 2) {
        return None;
    }
    let budget = metric::bytes_per_collection(record)?;
    let judged = small_budget(record, young, pause_ns, record.wall_ns?, budget)?;
    Some(Finding::new(record, Cause::SmallBudget, pause_ns, judged))
}
