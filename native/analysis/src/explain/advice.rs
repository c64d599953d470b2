//! The cure for each cause: in code, and in settings where this runtime obeys them.

use gctest_record::{AppOrigin, Record};

use super::{Cause, Ship};
use crate::units::bytes;

const MIB: u64 = 1 << 20;
/// Workstation GC ignores more.
const MOST_GEN0_BYTES: u64 = 128 * MIB;
const ROOMY_GEN0_BYTES: u64 = 16 * MIB;

#[derive(Default)]
pub(super) struct Advice {
    pub text: String,
    pub settings: Vec<String>,
}

impl Advice {
    fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            settings: Vec::new(),
        }
    }

    /// Adds `sentence`, in which `{}` stands for the settings, if the runtime obeys them.
    fn or_set(mut self, ship: Ship, settings: Vec<String>, sentence: &str) -> Self {
        if let Some(variables) = ship(&settings).filter(|_| !settings.is_empty()) {
            let options = format!("--gc {} ({})", settings.join(" --gc "), variables.join(" "));
            self.text = format!("{} {}", self.text, sentence.replace("{}", &options));
            self.settings = settings;
        }
        self
    }
}

fn major_version(record: &Record) -> Option<u32> {
    record
        .environment
        .runtime
        .as_ref()?
        .version
        .split('.')
        .next()?
        .parse()
        .ok()
}

/// For a cause that only a change to the program cures.
pub(super) fn in_code(cause: Cause, record: &Record) -> Advice {
    let can_sample = record
        .app
        .as_ref()
        .is_some_and(|app| app.origin != AppOrigin::Recorder);
    let find_types = match can_sample && record.allocations.is_empty() {
        true => " Record with --allocations to see their types.",
        false => "",
    };
    Advice::new(match cause {
        Cause::Induced => "Remove the calls to GC.Collect, GC.GetTotalMemory(true) or GC.AddMemoryPressure, in your code or a library's. \
            If one must stay, make it when the program is idle.".to_owned() + match record.environment.os.as_str() {
                "Tizen" => " Tizen's own OnLowMemory calls GC.Collect too, unless an override leaves out the base call.",
                _ => "",
            },
        Cause::LargeObjects => format!(
            "Reuse arrays of 85,000 bytes or more through ArrayPool<T>, give growing lists and streams their size at the start, \
             or work in smaller pieces.{find_types}"
        ),
        Cause::OldToYoung => "Store fewer references in long-lived arrays and objects: keep indexes or structs there, or update the \
            old object's values in place. Copying or sorting a large array of references counts too.".into(),
        Cause::Pinning => format!(
            "Pin a few long-lived buffers and reuse them, not a new one for each operation{}.",
            if major_version(record) >= Some(5) { ", or allocate them with GC.AllocateArray(length, pinned: true)" } else { "" }
        ),
        Cause::Finalizers => "Dispose these objects, and have Dispose call GC.SuppressFinalize. Remove the finalizer from any type \
            that owns no native resource.".into(),
        Cause::Handles => "Free each GCHandle when it is done with, and keep fewer WeakReferences and ConditionalWeakTable entries. \
            One handle to an array or a table can stand for many.".into(),
        Cause::Stacks => "Use fewer threads, with async or the thread pool in place of threads that block, and replace deep recursion \
            with a loop.".into(),
        Cause::Growth => "Unless a cache is still filling or the job needs all of it, this is a leak. \
            Take two snapshots with dotnet-gcdump, some time apart, and \
            see which types grew. Usual suspects are static collections, event handlers and caches with no bound.".into(),
        Cause::SlowSuspension => "If the machine has fewer free CPUs than the program has busy threads, free some or use fewer threads. \
            If not, look for a thread in a long tight loop, a huge copy or a native call marked SuppressGCTransition, \
            and split that work into pieces.".into(),
        Cause::Survival => "Keep fewer new objects alive: reuse the entries of caches and queues in place of replacing them, \
            use structs for small ones, and let go of the rest sooner.".into(),
        Cause::SmallBudget => format!("Allocate fewer short-lived objects in the hottest code.{find_types}"),
        Cause::MemoryPressure | Cause::BackgroundWait => "Keep less alive, or give the program more memory.".into(),
    })
}

/// The settings for a gen0 of `size`, with the cap raised too if one would hold it down.
fn gen0_settings(record: &Record, ship: Ship, size: u64) -> Vec<String> {
    let memory = heap_limit(record)
        .or(record.environment.memory_bytes)
        .unwrap_or(u64::MAX);
    let heaps = record
        .collections()
        .into_iter()
        .flatten()
        .rev()
        .find_map(|found| found.heaps)
        .unwrap_or(1);
    if size > MOST_GEN0_BYTES || size * u64::from(heaps) > memory / 8 {
        return Vec::new();
    }
    let [size, cap] = ["gen0size", "gen0maxbudget"].map(|name| format!("{name}={}MiB", size / MIB));
    let candidates = [vec![size.clone()], vec![size, cap]];
    candidates
        .into_iter()
        .find(|settings| ship(settings).is_some())
        .unwrap_or_default()
}

/// `halving` is the gen0 budget at which the survivors' total would be at most half.
pub(super) fn survival(record: &Record, ship: Ship, budget: u64, halving: u64) -> Advice {
    // The estimate is for the worst case, so half of it still helps.
    let halving = if halving <= 2 * MOST_GEN0_BYTES {
        halving.min(MOST_GEN0_BYTES)
    } else {
        halving
    };
    let size = halving
        .max(budget.saturating_mul(2))
        .clamp(MIB, 2 * MOST_GEN0_BYTES)
        .next_power_of_two();
    let (mut advice, settings) = (
        in_code(Cause::Survival, record),
        gen0_settings(record, ship, size),
    );
    // Rarer and longer pauses can miss more frames, and so can shorter and more frequent ones.
    if record.frames.is_some() {
        if !settings.is_empty() {
            advice.text += " Another size of gen0 can miss more frames or fewer: `gctest tune frames --minimize missed` tries them.";
        }
        return advice;
    }
    let sentence = format!(
        "Or give them time to die, with {{}}. That should cut the total pause, but takes up to {} more memory a heap, and single pauses can get longer.",
        bytes(size.saturating_sub(budget))
    );
    advice.or_set(ship, settings, &sentence)
}

pub(super) fn small_budget(record: &Record, ship: Ship, budget: u64) -> Advice {
    let wanted = budget
        .saturating_mul(4)
        .clamp(ROOMY_GEN0_BYTES, MOST_GEN0_BYTES)
        .next_power_of_two();
    // A 32-bit runtime, or a small memory, allows less.
    let sizes = [wanted, wanted / 2, wanted / 4]
        .into_iter()
        .filter(|&size| size / 2 >= budget);
    let offer = sizes
        .map(|size| (size, gen0_settings(record, ship, size)))
        .find(|(_, settings)| !settings.is_empty());
    let (size, settings) = offer.unwrap_or_default();
    let sentence = format!(
        "Or collect less often, with {{}}, for {} more memory a heap.",
        bytes(size.saturating_sub(budget))
    );
    in_code(Cause::SmallBudget, record).or_set(ship, settings, &sentence)
}

/// The heap's limit, where one is below the machine's memory.
pub(super) fn heap_limit(record: &Record) -> Option<u64> {
    let environment = &record.environment;
    let reported = environment
        .runtime
        .as_ref()
        .and_then(|runtime| runtime.available_memory_bytes);
    // A 32-bit runtime reports its address space here.
    let reported = reported.filter(|&limit| {
        environment.architecture.contains("64")
            && environment.memory_bytes.is_none_or(|memory| limit < memory)
    });
    let variable = || {
        let (_, value) = environment
            .gc_variables
            .iter()
            .find(|(name, _)| name.ends_with("_GCHeapHardLimit"))?;
        u64::from_str_radix(value.trim_start_matches("0x"), 16)
            .ok()
            .filter(|&limit| limit > 0)
    };
    // In a container, the runtime takes three quarters for the heap.
    let container = environment
        .memory_limit_bytes
        .filter(|_| environment.architecture.contains("64"));
    reported
        .or_else(variable)
        .or(container.map(|limit| limit / 4 * 3))
}

/// `needed` is a size that proved too small.
pub(super) fn raise_limit(record: &Record, ship: Ship, needed: Option<u64>) -> Advice {
    let memory = record.environment.memory_bytes.unwrap_or(u64::MAX);
    let doubled = needed
        .map(|bytes| bytes.saturating_mul(2))
        .filter(|&bytes| bytes <= memory / 4 * 3);
    let settings = doubled.map(|bytes| format!("heaphardlimit={}MiB", bytes.div_ceil(MIB)));
    let sentence = "Try a limit with room, such as {}; `gctest min-heap` finds what is needed.";
    in_code(Cause::MemoryPressure, record).or_set(ship, settings.into_iter().collect(), sentence)
}

pub(super) fn memory_load(ship: Ship, load_percent: Option<u32>) -> Advice {
    const USUAL_THRESHOLD: u32 = 90;
    const HIGHEST_SAFE_THRESHOLD: u32 = 97;
    let threshold = load_percent.map(|load| load.saturating_add(4).max(USUAL_THRESHOLD));
    let setting = threshold
        .filter(|&percent| percent <= HIGHEST_SAFE_THRESHOLD)
        .map(|percent| format!("highmempercent={percent}"));
    let sentence = "If the memory that is left is enough, let the collector worry later, with {}.";
    Advice::new("Free memory on the machine, raise the container's limit, or keep less alive.")
        .or_set(ship, setting.into_iter().collect(), sentence)
}

/// For a heap that ran out with much of it in gaps.
pub(super) fn fragmented(ship: Ship, large: bool) -> Advice {
    if !large {
        return Advice::new(
            "Gaps that a full collection leaves are held open by pinned objects: pin fewer, and for less long.",
        );
    }
    Advice::new(
        "Reuse large arrays through ArrayPool<T>, or set GCSettings.LargeObjectHeapCompactionMode.",
    )
    .or_set(
        ship,
        vec!["conservememory=5".into()],
        "Or have the collector compact that heap itself, with {}.",
    )
}
