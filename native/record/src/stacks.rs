//! The stacks that `--allocations` samples, and what was seen at each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::total::is_zero;

/// A stack holds up to 100 frames, so this many take at most 7 MB of a record.
pub const MAX_STACKS: usize = 10_000;

/// Frames, files, modules and types are stored once, and referred to by their place in their list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Stacks {
    pub modules: Vec<Module>,
    pub files: Vec<SourceFile>,
    pub frames: Vec<StackFrame>,
    /// As the runtime names them, such as `System.Byte[]`.
    pub types: Vec<String>,
    /// At most 10,000.
    pub stacks: Vec<Stack>,
    /// How many rare stacks were merged into others, to keep to the limit.
    pub merged_stacks: u64,
    /// Whether samples came at random, as from .NET 10, and not after every 100 KB.
    pub random: bool,
    /// The collections through which samples were followed. With none, it is unknown what survived.
    pub followed_collections: u64,
    /// The share of small samples that a background collection met first, and could not judge. The others stand for them.
    pub unjudged_percent: u32,
}

/// An assembly that has frames in the stacks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Module {
    /// Where the program loaded it from. Empty for code that was made at run time, or that has no name.
    pub path: String,
    /// The GUID that its PDB has, as 32 hexadecimal digits in the file's order. Empty if unknown.
    pub pdb_id: String,
    /// Whether it belongs to .NET or Tizen, and so is no site.
    pub framework: bool,
    /// Why some or all of its frames have no line. Null for the framework.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_lines: Option<NoLines>,
    /// The tokens of its methods that ran. Kept until a PDB has given its frames their lines.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub compiled: BTreeSet<u32>,
    /// The IL offsets that the map of each compilation has, by its frames' `body`. Kept as long as `compiled`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub maps: BTreeMap<u32, BTreeSet<u32>>,
}

/// The assemblies of .NET itself, and libraries whose callers are of more use than their insides.
const FRAMEWORK: [&str; 10] = [
    "System",
    "mscorlib",
    "Microsoft.AspNetCore",
    "Microsoft.CSharp",
    "Microsoft.Extensions",
    "Microsoft.Net",
    "Microsoft.VisualBasic",
    "Microsoft.Win32",
    "FSharp.Core",
    "Newtonsoft.Json",
];

impl Module {
    /// For the assembly at `path`.
    pub fn new(path: String, pdb_id: String) -> Self {
        let mut module = Self {
            path,
            pdb_id,
            ..Self::default()
        };
        let (path, name) = (module.path.replace('\\', "/"), module.file_name());
        let is_of = |family| {
            name.strip_prefix(family)
                .is_some_and(|rest| rest.starts_with('.'))
        };
        // PowerShell is a program, and a Tizen app may be named like the platform.
        let named = FRAMEWORK.into_iter().any(is_of) && !is_of("System.Management.Automation")
            || ["Tizen", "ElmSharp"].into_iter().any(is_of) && !path.starts_with("/opt/usr/");
        let placed =
            path.contains("/shared/Microsoft.") || path.starts_with("/usr/share/dotnet.tizen/");
        module.framework =
            named || placed || name.is_empty() || name.starts_with("Anonymously Hosted");
        module
    }

    pub fn file_name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// Why a frame has no line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoLines {
    /// Optimised code does not tell which of several lines it is.
    Optimised,
    /// The trace does not map native code to IL.
    NoMap,
    /// ReadyToRun code has no map.
    Precompiled,
    NoPdb,
    /// The PDB is of another build than the one that ran.
    StalePdb,
    DamagedPdb,
    WindowsPdb,
}

impl NoLines {
    /// Whether the right PDB would give the lines.
    pub fn is_of_pdb(self) -> bool {
        !matches!(self, Self::Optimised | Self::NoMap | Self::Precompiled)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SourceFile {
    /// The end of `path`, which is shown.
    pub name: String,
    /// Where it was when it was compiled.
    pub path: String,
    /// Its SHA-1 or SHA-256 then, in hexadecimal.
    pub checksum: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct StackFrame {
    /// As its author would name it, such as `Shop.Exporter.Write`. Empty if no event named it.
    pub method: String,
    /// Whether the code is a lambda that is written in `method`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lambda: bool,
    pub module: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Whether the method's code confirms the line. If not, it is only near.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// Whether the line's allocation is the boxing of a value.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub boxes: bool,
    /// Kept until a PDB has turned it into a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

/// The IL that the runtime maps a frame's address to. It can span several statements.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Code {
    /// The method's metadata token.
    pub token: u32,
    pub il_start: u32,
    pub il_end: u32,
    /// Precompiled code has no map, so its IL is the whole method's. So is that of code which a map leaves out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub precompiled: bool,
    /// Tells one compilation of a method from every other.
    pub body: u32,
    /// Of the call, in that compilation's native code.
    pub offset: u32,
}

impl Code {
    /// Whether its IL is less than the whole method's.
    pub fn is_mapped(&self) -> bool {
        (self.il_start, self.il_end) != (0, u32::MAX)
    }
}

/// One stack with one type.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Stack {
    /// Innermost first. Empty if the sample had none, or for the rarest of merged stacks.
    pub frames: Vec<u32>,
    /// Null for a call that asked for a collection, and for the rarest of merged stacks.
    #[serde(rename = "type")]
    pub type_index: Option<u32>,
    pub sampled: Sampled,
}

impl Stack {
    /// One for each list of frames with a type, in their order.
    pub fn merged(each: impl IntoIterator<Item = ((Vec<u32>, Option<u32>), Sampled)>) -> Vec<Self> {
        let mut merged = BTreeMap::<_, Sampled>::new();
        for (key, sampled) in each {
            *merged.entry(key).or_default() += sampled;
        }
        let stack = |((frames, type_index), sampled)| Self {
            frames,
            type_index,
            sampled,
        };
        merged.into_iter().map(stack).collect()
    }
}

/// Bytes are estimates, from a sample for about every 100 KB. A figure of 0 is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Sampled {
    #[serde(skip_serializing_if = "is_zero")]
    pub samples: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub allocated_bytes: u64,
    /// The part of `allocated_bytes` that went to the large object heap.
    #[serde(skip_serializing_if = "is_zero")]
    pub large_bytes: u64,
    /// The part that went to the pinned object heap.
    #[serde(skip_serializing_if = "is_zero")]
    pub pinned_heap_bytes: u64,
    /// Small objects that outlived their first collection.
    #[serde(skip_serializing_if = "is_zero")]
    pub survived_bytes: u64,
    /// The part of `survived_bytes` that was allocated after the first third of the time.
    #[serde(skip_serializing_if = "is_zero")]
    pub late_survived_bytes: u64,
    /// How much more was alive at the last full collection than at one after start-up.
    #[serde(skip_serializing_if = "is_zero")]
    pub grown_bytes: u64,
    /// Objects whose finalizers ran. Each type's are counted, and shared out among its samples.
    #[serde(skip_serializing_if = "is_zero")]
    pub finalized: u64,
    /// How often a collection found a sampled small object pinned.
    #[serde(skip_serializing_if = "is_zero")]
    pub pins: u64,
    /// Collections that were asked for. These are counted, not sampled.
    #[serde(skip_serializing_if = "is_zero")]
    pub induced: u64,
    /// Collections that were only suggested, as by `GC.AddMemoryPressure`.
    #[serde(skip_serializing_if = "is_zero")]
    pub suggested: u64,
    /// Collections that an allocation set off. Counted only in a trace that has no samples.
    #[serde(skip_serializing_if = "is_zero")]
    pub triggered: u64,
}

impl AddAssign for Sampled {
    fn add_assign(&mut self, other: Self) {
        for (sum, part) in [
            (&mut self.samples, other.samples),
            (&mut self.allocated_bytes, other.allocated_bytes),
            (&mut self.large_bytes, other.large_bytes),
            (&mut self.survived_bytes, other.survived_bytes),
            (&mut self.grown_bytes, other.grown_bytes),
            (&mut self.finalized, other.finalized),
            (&mut self.pins, other.pins),
            (&mut self.induced, other.induced),
            (&mut self.late_survived_bytes, other.late_survived_bytes),
            (&mut self.suggested, other.suggested),
            (&mut self.pinned_heap_bytes, other.pinned_heap_bytes),
            (&mut self.triggered, other.triggered),
        ] {
            *sum = sum.saturating_add(part);
        }
    }
}

/// What stacks and sites are ranked by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Allocated,
    Small,
    Large,
    PinnedHeap,
    Survived,
    LateSurvived,
    Grown,
    Finalized,
    Pinned,
    Induced,
    Suggested,
    Triggered,
}

impl Measure {
    const ALL: [Self; 12] = [
        Self::Allocated,
        Self::Small,
        Self::Large,
        Self::Survived,
        Self::LateSurvived,
        Self::Grown,
        Self::Finalized,
        Self::Pinned,
        Self::Induced,
        Self::Suggested,
        Self::PinnedHeap,
        Self::Triggered,
    ];

    /// Bytes, but a count for finalized objects, pins and collections.
    pub fn of(self, sampled: &Sampled) -> u64 {
        match self {
            Self::Allocated => sampled.allocated_bytes,
            Self::Small => sampled
                .allocated_bytes
                .saturating_sub(sampled.large_bytes)
                .saturating_sub(sampled.pinned_heap_bytes),
            Self::Large => sampled.large_bytes,
            Self::Survived => sampled.survived_bytes,
            Self::LateSurvived => sampled.late_survived_bytes,
            Self::Grown => sampled.grown_bytes,
            Self::Finalized => sampled.finalized,
            Self::Pinned => sampled.pins,
            Self::Induced => sampled.induced,
            Self::Suggested => sampled.suggested,
            Self::PinnedHeap => sampled.pinned_heap_bytes,
            Self::Triggered => sampled.triggered,
        }
    }

    /// From 0 to 1.
    pub fn share(self, part: &Sampled, total: &Sampled) -> f64 {
        self.of(part) as f64 / self.of(total).max(1) as f64
    }
}

impl Stacks {
    /// A stack's frames, innermost first. Like every look-up here, it skips an index that a damaged record lacks.
    pub fn frames_of<'a>(
        &'a self,
        stack: &'a Stack,
    ) -> impl DoubleEndedIterator<Item = &'a StackFrame> + Clone {
        let frames = stack.frames.iter();
        frames.filter_map(|&index| self.frames.get(index as usize))
    }

    pub fn type_of(&self, stack: &Stack) -> Option<&str> {
        Some(self.types.get(stack.type_index? as usize)?)
    }

    pub fn module_of(&self, frame: &StackFrame) -> Option<&Module> {
        self.modules.get(frame.module as usize)
    }

    pub fn file_of(&self, frame: &StackFrame) -> Option<&SourceFile> {
        self.files.get(frame.file? as usize)
    }

    /// Whether the frame is named, and outside the framework.
    pub fn is_own(&self, frame: &StackFrame) -> bool {
        !frame.method.is_empty() && self.module_of(frame).is_some_and(|of| !of.framework)
    }

    /// The place of the stack's site among [`Self::frames_of`]: the innermost frame outside the
    /// framework, or with none, the innermost that has a name.
    pub fn site_depth(&self, stack: &Stack) -> Option<usize> {
        let named = || self.frames_of(stack).position(|of| !of.method.is_empty());
        let own = self.frames_of(stack).position(|frame| self.is_own(frame));
        own.or_else(named)
    }

    pub fn total(&self) -> Sampled {
        let mut total = Sampled::default();
        self.stacks.iter().for_each(|stack| total += stack.sampled);
        total
    }

    /// Keeps to `most` stacks. The rarest lose their site's callers first, so that sites keep their figures.
    /// If that is not enough, the very rarest become one stack without frames.
    pub fn limit(&mut self, most: usize) {
        let before = self.stacks.len();
        self.merge_rarest(most, most / 2, |stacks, stack| {
            let end = stacks.site_depth(stack).map_or(0, |depth| depth + 1);
            (stack.frames[..end].to_vec(), stack.type_index)
        });
        self.merge_rarest(most, most.saturating_sub(1), |_, _| (Vec::new(), None));
        self.merged_stacks += (before - self.stacks.len()) as u64;
        self.drop_unused_frames();
    }

    fn merge_rarest(
        &mut self,
        most: usize,
        kept: usize,
        shorten: impl Fn(&Self, &Stack) -> (Vec<u32>, Option<u32>),
    ) {
        if self.stacks.len() <= most {
            return;
        }
        // A stack that leads in any measure stays, however little it allocates.
        let total = self.total();
        self.stacks.sort_by_cached_key(|stack| {
            let shares = Measure::ALL.map(|measure| measure.share(&stack.sampled, &total));
            Reverse(shares.map(f64::to_bits).into_iter().max())
        });
        let rarest = self.stacks.split_off(kept).into_iter();
        let merged = Stack::merged(rarest.map(|stack| (shorten(self, &stack), stack.sampled)));
        self.stacks.extend(merged);
    }

    fn drop_unused_frames(&mut self) {
        let all = std::mem::take(&mut self.frames);
        let mut moved = vec![None; all.len()];
        for stack in &mut self.stacks {
            stack.frames.retain(|&index| (index as usize) < all.len());
            for index in &mut stack.frames {
                *index = *moved[*index as usize].get_or_insert_with(|| {
                    self.frames.push(all[*index as usize].clone());
                    self.frames.len() as u32 - 1
                });
            }
        }
    }
}
