//! What a process's resident memory is made of, and the two ways in which it misleads: it grows outside the
//! collector's heap, or it is garbage that the collector has yet to come to.

use gctest_analysis::units::{bytes, nanos};
use gctest_record::{Collection, MemorySample, Record, total};
use serde::Serialize;

use crate::advice::{self, Advice};
use crate::cause::Cause;
use crate::finding::{Finding, share};
use crate::growth::objects_after;

const MIB: u64 = 1 << 20;
const LEAST_GROWTH: u64 = 10 * MIB;
/// While the runtime still compiles, its own data grows by up to this many times as much as the code.
const DATA_PER_CODE: u64 = 20;
const MOST_WARM_UP: u64 = 256 * MIB;
const LEAST_UNCOLLECTED: u64 = 200 * MIB;
const ENDLESS_THREADS: &str = "Look for threads that are started and never end. Let each one finish, or give the work to the thread pool.";
const ENDLESS_CODE: &str = "Look for code that is generated again and again, such as by a new compiled Regex, expression or XmlSerializer \
    for each request. Make each once, and keep it.";

/// The highest sample of the resident memory, in parts that add up to it. The heap's are as of the nearest
/// collection, and null if there was none.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemoryAccount {
    pub at_ns: u64,
    pub resident_bytes: u64,
    /// What that collection kept, with the generations that it did not examine.
    pub alive_bytes: Option<u64>,
    /// What it freed.
    pub garbage_bytes: Option<u64>,
    /// Free space between objects.
    pub gaps_bytes: Option<u64>,
    /// Committed to the heap, but holding nothing.
    pub unused_bytes: Option<u64>,
    /// The part of the heap that no recorded collection has examined.
    pub unexamined_bytes: u64,
    pub outside_gc_bytes: u64,
    /// The sample itself, which has the kinds of mapping outside the GC.
    #[serde(skip)]
    peak: MemorySample,
}

impl MemoryAccount {
    pub fn of(record: &Record) -> Option<Self> {
        let peak = record
            .memory_samples
            .iter()
            .max_by_key(|sample| sample.resident_bytes())?;
        let mut account = Self {
            at_ns: peak.at_ns,
            resident_bytes: peak.resident_bytes(),
            unexamined_bytes: peak.gc_bytes,
            peak: *peak,
            ..Self::default()
        };
        let mut heap = peak.gc_bytes;
        if let Some((nearest, before)) = nearest_collection(record, peak.at_ns) {
            let is_last = nearest.began_ns() < Some(peak.at_ns);
            heap = heap_in(peak, before);
            let mut rest = heap;
            let mut take = |bytes: u64| {
                let taken = bytes.min(rest);
                rest -= taken;
                taken
            };
            let (alive, garbage) = (
                objects_after(nearest).unwrap_or(0),
                freed(nearest, usize::MAX),
            );
            account.alive_bytes = Some(take(alive));
            account.garbage_bytes = Some(take(garbage));
            account.gaps_bytes = Some(take(before.saturating_sub(total([alive, garbage]))));
            let grown = peak
                .gc_bytes
                .saturating_sub(heap_at(record, nearest.began_ns()).max(before));
            account.unexamined_bytes = take(if is_last { grown } else { 0 });
            account.unused_bytes = Some(rest);
        }
        account.outside_gc_bytes = account.resident_bytes - heap;
        Some(account)
    }

    /// Each part that is not empty, with words to follow its size. The largest comes first.
    pub fn parts(&self) -> Vec<(u64, &'static str)> {
        let parts = [
            (self.alive_bytes, "alive"),
            (self.garbage_bytes, "of garbage not yet collected"),
            (
                Some(self.unexamined_bytes),
                "of heap that no collection has examined",
            ),
            (self.gaps_bytes, "of gaps"),
            (self.unused_bytes, "committed but unused"),
            (Some(self.outside_gc_bytes), "outside the GC"),
        ];
        largest_first(parts.map(|(size, words)| (size.unwrap_or(0), words)))
    }

    /// The same for what is outside the GC.
    pub fn parts_outside(&self) -> Vec<(u64, &'static str)> {
        let known = [
            (
                self.peak.file_bytes,
                "of assemblies, libraries and other files",
            ),
            (self.peak.malloc_bytes, "from malloc"),
            (self.peak.code_bytes, "of compiled code"),
            (self.peak.stack_bytes, "of threads' stacks"),
        ];
        let rest = self
            .outside_gc_bytes
            .saturating_sub(total(known.map(|(size, _)| size)));
        largest_first(
            known
                .into_iter()
                .chain([(rest, "of the runtime's data and large native blocks")]),
        )
    }
}

fn largest_first(parts: impl IntoIterator<Item = (u64, &'static str)>) -> Vec<(u64, &'static str)> {
    let mut parts = Vec::from_iter(parts.into_iter().filter(|&(size, _)| size > 0));
    parts.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
    parts
}

/// The first blocking collection after `at_ns`, or else the last of any kind, with the heap's size as it began.
fn nearest_collection(record: &Record, at_ns: u64) -> Option<(&Collection, u64)> {
    let all = record.collections()?;
    let (earlier, later) = all.split_at(all.partition_point(|one| one.began_ns() < Some(at_ns)));
    let blocking = later.iter().filter(|one| !one.background);
    blocking
        .chain(earlier.iter().rev())
        .take(3)
        .find_map(|one| {
            let sizes = one
                .generations
                .iter()
                .map(|generation| generation.before_bytes);
            Some((one, sizes.reduce(|a, b| Some(a?.saturating_add(b?)))??))
        })
}

/// The heap's part of a sample. A full segment lacks the shape by which the heap's mappings are known.
fn heap_in(sample: &MemorySample, heap_size: u64) -> u64 {
    heap_size.clamp(
        sample.gc_bytes,
        sample.gc_bytes.saturating_add(sample.other_bytes),
    )
}

/// The most that the heap had resident up to a time, or at the first sample.
pub(crate) fn heap_at(record: &Record, at_ns: Option<u64>) -> u64 {
    let samples = record.memory_samples.iter().enumerate();
    let earlier = samples.take_while(|(place, sample)| *place == 0 || Some(sample.at_ns) <= at_ns);
    earlier
        .map(|(_, sample)| sample.gc_bytes)
        .max()
        .unwrap_or(0)
}

/// Of all heaps, after `collection`. A background one does not tell it.
pub(crate) fn gen0_budget(record: &Record, collection: &Collection) -> Option<u64> {
    let all = record.collections()?.iter().rev();
    let mut so_far = all.skip_while(|one| one.index > collection.index);
    so_far.find_map(Collection::whole_gen0_budget)
}

/// What a collection freed in its first `generations`.
fn freed(collection: &Collection, generations: usize) -> u64 {
    let each = collection.survival.iter().take(generations);
    each.filter_map(|one| Some(one.objects_bytes?.saturating_sub(one.survived_bytes)))
        .fold(0, u64::saturating_add)
}

/// Much of the memory is gen0, which the collector lets fill before it looks at it.
pub(crate) fn uncollected(record: &Record, account: &MemoryAccount) -> Option<Finding> {
    let (young, proof) = match nearest_collection(record, account.at_ns) {
        Some((nearest, _)) => {
            let budget = gen0_budget(record, nearest)?;
            let garbage = freed(nearest, 1).min(account.garbage_bytes?);
            let young = garbage
                .saturating_add(account.unexamined_bytes)
                .min(budget.max(garbage));
            let (index, alive) = (nearest.index, bytes(account.alive_bytes?));
            (
                young,
                format!("This is no leak: collection {index} left {alive} alive."),
            )
        }
        None => {
            record.collections().filter(|all| all.is_empty())?;
            // One huge array comes at once, and gen0 fills bit by bit.
            let steps = record.memory_samples.windows(2);
            steps
                .filter(|pair| pair[1].gc_bytes.saturating_sub(pair[0].gc_bytes) >= MIB)
                .nth(2)?;
            let grown = account
                .unexamined_bytes
                .saturating_sub(heap_at(record, None));
            (grown, "This is no sign of a leak: no collection has yet had the chance to free any of it.".into())
        }
    };
    (young >= LEAST_UNCOLLECTED.max(account.resident_bytes / 2)).then(|| {
        let evidence = format!(
            "The collector lets gen0 fill its budget before it frees anything, and here that budget is large. {proof}"
        );
        let cost = format!("{}, {} of the memory", bytes(young), share(young, account.resident_bytes));
        Finding::of_memory(record, Cause::Uncollected, (young, cost), (evidence, advice::uncollected(record)))
    })
}

/// The kinds of memory outside the heap that can leak.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mapping {
    Malloc,
    Anonymous,
    Stacks,
    Code,
}

/// Memory outside the heap that grows at a steady pace after start-up.
pub(crate) fn native_growth(record: &Record) -> Option<Finding> {
    let all = &record.memory_samples;
    let start_up_ns = all.last()?.at_ns / 3;
    let late = &all[all.partition_point(|sample| sample.at_ns < start_up_ns)..];
    let kinds = |sample: &MemorySample| {
        let heap = nearest_collection(record, sample.at_ns).map_or(0, |(_, size)| size);
        let other = sample
            .other_bytes
            .saturating_sub(heap_in(sample, heap) - sample.gc_bytes);
        [
            (sample.malloc_bytes, Mapping::Malloc),
            (other, Mapping::Anonymous),
            (sample.stack_bytes, Mapping::Stacks),
            (sample.code_bytes, Mapping::Code),
        ]
    };
    let sizes = Vec::from_iter(
        late.iter()
            .map(|sample| total(kinds(sample).map(|(size, _)| size))),
    );
    let steps = sizes.len().checked_sub(1).filter(|&steps| steps >= 3)?;
    let (first, last) = (&late[0], &late[steps]);
    let grown = sizes[steps].checked_sub(sizes[0])?;
    // The least from each point on, since a passing need only ever adds to a size.
    let floors = [0, 1, 2, 3].map(|third| {
        sizes[steps * third / 3..]
            .iter()
            .copied()
            .min()
            .unwrap_or(0)
    });
    let steady = floors
        .windows(2)
        .all(|pair| pair[1] - pair[0] >= grown / 10);
    let warm_up = last
        .code_bytes
        .saturating_sub(first.code_bytes)
        .saturating_mul(DATA_PER_CODE);
    let least = (LEAST_GROWTH + warm_up.min(MOST_WARM_UP)).max(first.resident_bytes() / 20);
    let each = kinds(last).into_iter().zip(kinds(first));
    let (most, kind) = each
        .map(|((to, kind), (from, _))| (to.saturating_sub(from), kind))
        .max()?;
    (steady && grown >= least).then(|| {
        let span_ns = last.at_ns.saturating_sub(first.at_ns);
        let general = advice::in_code(Cause::NativeGrowth, record);
        let (kind, advice) = match kind {
            Mapping::Malloc => ("the heaps of malloc, which Marshal.AllocHGlobal and native libraries use", general),
            Mapping::Anonymous => ("anonymous mappings, as large blocks from malloc or mmap are", general),
            Mapping::Stacks => ("threads' stacks", Advice::new(ENDLESS_THREADS)),
            Mapping::Code => ("code that the runtime compiled", Advice::new(ENDLESS_CODE)),
        };
        let evidence = format!(
            "This is not the GC's heap, so no collection will bring it back. It was still growing at the end, and {} of the growth was in {kind}.",
            share(most.min(grown), grown)
        );
        let cost = format!("{} in the last {}", bytes(grown), nanos(span_ns));
        Finding::of_memory(record, Cause::NativeGrowth, (grown, cost), (evidence, advice))
    })
}
