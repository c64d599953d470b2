//! Which settings a runtime obeys. The rules follow `GCHeap::Initialize` in the runtime's source.

use std::collections::BTreeMap;

use gctest_record::{Heap, Kind, Record, RuntimeInfo, SettingOrigin};

use crate::Setting;
use crate::table::{Definition, LATENCY_MODE, PART_LIMITS, TABLE, bare};
use crate::variables::{self, DOTNET_PREFIX_SINCE};

/// Workstation GC with background collection never raises the gen0 or gen1 budget past this by itself.
pub(crate) const CONCURRENT_BUDGET_CEILING: u64 = 6 << 20;
/// Half a segment of a 32-bit workstation GC.
const GEN0_CEILING_32_BIT: u64 = 8 << 20;
const REGIONS_SINCE: u32 = 7;
const DATAS_BY_DEFAULT_SINCE: u32 = 9;

/// The collector of a record's runtime, as its settings made it.
pub struct Collector<'a> {
    pub(crate) record: &'a Record,
    pub(crate) major: Option<u32>,
    /// The first for each name counts.
    settings: Vec<Setting>,
}

impl<'a> Collector<'a> {
    pub fn of(record: &'a Record) -> Self {
        let runtime = record.environment.runtime.as_ref();
        let major = runtime.and_then(|runtime| gctest_record::major_version(&runtime.version));
        let mut settings = Self::requested(record);
        settings.extend(variables::settings(&record.environment.gc_variables, major));
        // A variable outranks the program's own file.
        if let Some(found) = gc_properties(record) {
            settings.extend(in_properties(found, major));
        }
        Self {
            record,
            major,
            settings,
        }
    }

    /// The settings that a launch was given with `--gc`.
    pub fn requested(record: &Record) -> Vec<Setting> {
        let all = record.settings.iter();
        all.filter(|setting| setting.origin == SettingOrigin::Requested)
            .filter_map(|setting| {
                format!("{}={}", setting.name, setting.requested)
                    .parse()
                    .ok()
            })
            .collect()
    }

    /// The same collector, had it also been given `settings`.
    pub fn with(mut self, settings: &[Setting]) -> Self {
        self.settings.splice(0..0, settings.iter().cloned());
        self
    }

    /// The runtime's major version.
    pub fn major(&self) -> Option<u32> {
        self.major
    }

    /// Whether it would obey `setting`, as far as the record tells.
    pub fn obeys(&self, setting: &Setting) -> bool {
        self.why_ignored(setting).is_none()
    }

    /// Why it would not obey `setting`, and what works instead.
    pub fn why_ignored(&self, setting: &Setting) -> Option<String> {
        let since = setting.definition.since;
        if self.record.workload.heap == Heap::Native {
            Some("the native heap has no collector".into())
        } else if self.major.is_some_and(|major| major < since) {
            Some(format!("it needs .NET {since} or later"))
        } else {
            let cause = self
                .lacks_on_32_bits(setting)
                .or_else(|| self.lacks(setting));
            cause.map(String::from).or_else(|| self.outranked(setting))
        }
    }

    /// The environment variable that gives it `setting`; `None` for the one that only code can set.
    pub fn variable(&self, setting: &Setting) -> Option<(String, String)> {
        // Every version reads the old prefix.
        let modern = self.major.is_some_and(|major| major >= DOTNET_PREFIX_SINCE);
        let prefix = if modern { "DOTNET_" } else { "COMPlus_" };
        (setting.definition.name != LATENCY_MODE).then(|| setting.variable(prefix))
    }

    /// Whether DATAS adapted the heap count; `None` if the record does not tell.
    pub fn datas(&self) -> Option<bool> {
        if self.why_no_datas().is_some() {
            return Some(false);
        }
        let mut counts = self.heap_counts();
        if counts
            .next()
            .is_some_and(|first| counts.any(|count| count != first))
        {
            return Some(true);
        }
        let name = "GCDynamicAdaptationMode";
        let set = self.get(name).map(Setting::value);
        match self.listed(name).or(set) {
            Some(mode) => Some(mode == 1 && self.server()?),
            // A program's own runtimeconfig.json may have turned it on or off.
            None if self.is_app() && gc_properties(self.record).is_none() => None,
            None => Some(self.major? >= DATAS_BY_DEFAULT_SINCE && self.server()?),
        }
    }

    pub(crate) fn runtime(&self) -> Option<&'a RuntimeInfo> {
        self.record.environment.runtime.as_ref()
    }

    /// A user's program cannot be asked about itself.
    pub(crate) fn is_app(&self) -> bool {
        self.record.kind() == Kind::App
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Setting> {
        let mut settings = self.settings.iter();
        settings.find(|setting| setting.definition.name == name)
    }

    /// A setting's number, unless it is unset or 0, which the runtime treats alike.
    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        let known = |setting: &&Setting| {
            self.major
                .is_none_or(|major| major >= setting.definition.since)
        };
        let number = self.get(name).filter(known)?.value();
        (number != 0).then_some(number)
    }

    /// The text that `GC.GetConfigurationVariables` gave for a name.
    pub(crate) fn listed_text(&self, name: &str) -> Option<&'a str> {
        let mut listed = self.runtime()?.gc_configuration.as_ref()?.iter();
        Some(listed.find(|(key, _)| bare(key) == bare(name))?.1)
    }

    pub(crate) fn listed(&self, name: &str) -> Option<u64> {
        let text = self.listed_text(name)?;
        let flag = text.to_lowercase().parse::<bool>();
        flag.map(u64::from).or(text.parse()).ok()
    }

    pub(crate) fn heap_counts(&self) -> impl Iterator<Item = u32> {
        let collections = self.record.collections().into_iter().flatten();
        collections.filter_map(|collection| collection.heaps)
    }

    /// Whether this is server GC; `None` if the record does not tell.
    pub fn server(&self) -> Option<bool> {
        if self.runtime()?.server_gc {
            return Some(true);
        } else if !self.is_app() {
            return Some(false);
        }
        let threads = &self.record.environment.server_thread_cpus;
        if !threads.is_empty() || self.heap_counts().max()? > 1 {
            return Some(true);
        }
        // Server GC may have only one heap too.
        let asked = self.get("gcServer").map(Setting::value);
        let adapts = self
            .major
            .is_none_or(|major| major >= DATAS_BY_DEFAULT_SINCE);
        (asked == Some(0) || asked.is_none() && !adapts).then_some(false)
    }

    /// `None` if the architecture is not recorded.
    pub(crate) fn is_32_bit(&self) -> Option<bool> {
        let architecture = &self.record.environment.architecture;
        let known = !["", "unknown"].contains(&architecture.as_str());
        known.then(|| !architecture.contains("64"))
    }

    /// The collector that comes with the runtime and uses segments.
    pub(crate) fn segments_library(&self) -> &'static str {
        match self.record.environment.os.as_str() {
            _ if self.record.environment.is_windows() => "clrgc.dll",
            "macOS" => "libclrgc.dylib",
            _ => "libclrgc.so",
        }
    }

    pub(crate) fn regions(&self) -> Option<bool> {
        let library = self.get("GCName").map(Setting::spelt);
        if self.is_32_bit() == Some(true) || library.as_deref() == Some(self.segments_library()) {
            return Some(false);
        }
        self.is_32_bit()?;
        Some(self.major? >= REGIONS_SINCE)
    }

    /// The setting that gives the heap its limit; of three for each kind of heap, the first.
    pub(crate) fn limit(&self) -> Option<&'static str> {
        let [[bytes, ..], [percent, ..]] = PART_LIMITS;
        let share = "GCHeapHardLimitPercent";
        [bytes, percent, "GCHeapHardLimit", share]
            .into_iter()
            .find(|&name| {
                self.number(name)
                    .is_some_and(|number| name != share || number < 100)
            })
    }

    fn why_no_datas(&self) -> Option<&'static str> {
        if self.server() == Some(false) {
            Some("DATAS needs server GC; add --gc server=on")
        } else if self.major.is_some_and(|major| major < 8) || self.regions() == Some(false) {
            Some("DATAS needs regions, and .NET 8 or later")
        } else if self.number("GCHeapCount").is_some() {
            Some("heapcount turns DATAS off; use maxheapcount instead")
        } else {
            None
        }
    }

    fn lacks_on_32_bits(&self, setting: &Setting) -> Option<&'static str> {
        let (name, value) = (setting.definition.name, setting.value());
        let arm = self.record.environment.architecture.starts_with("arm");
        let background = match name {
            "gcConcurrent" => value != 0,
            LATENCY_MODE => ["Interactive", "SustainedLowLatency"].contains(&&*setting.spelt()),
            _ => false,
        };
        let cause = match name {
            _ if name.contains("HardLimit") => {
                "a 32-bit runtime has no heap limit; totalphysicalmemory (from .NET 5) and \
                 highmempercent work there, and make the collector keep the heap small"
            }
            _ if background && arm => {
                "a 32-bit ARM runtime has no background collection, so every gen2 collection \
                 blocks; latencymode=LowLatency puts them off for a while"
            }
            "GCgen0size" if value > GEN0_CEILING_32_BIT && self.server() != Some(true) => {
                "a 32-bit runtime gives gen0 at most half of a 16 MiB segment; use 4MiB or less, \
                 or larger segments, as with COMPlus_GCSegmentSize=0x8000000"
            }
            "GCLargePages" if value != 0 => "a 32-bit runtime has no large pages",
            _ => return None,
        };
        self.is_32_bit()?.then_some(cause)
    }

    /// What the setting needs, and this collector is without.
    fn lacks(&self, setting: &Setting) -> Option<&'static str> {
        let (name, value) = (setting.definition.name, setting.value());
        let workstation = self.server() == Some(false);
        let mode = self.runtime().map_or("", |runtime| &runtime.latency_mode);
        Some(match name {
            LATENCY_MODE if self.is_app() => {
                "only the program's own code can set GCSettings.LatencyMode"
            }
            "GCgen0size" if value < 64 << 10 => "the runtime drops a size below 64 KiB",
            "GCLOHThreshold" if value < 85_000 => {
                "the runtime drops a threshold below 85,000 bytes"
            }
            "GCHeapHardLimitPercent" if value >= 100 => {
                "the runtime takes only percentages below 100"
            }
            "GCGen1MaxBudget"
                if workstation && mode == "Interactive" && value > CONCURRENT_BUDGET_CEILING =>
            {
                "it can only lower the cap, which is 6 MiB for workstation GC with concurrent=on"
            }
            "GCLargePages" if value != 0 && self.major == Some(3) && self.limit().is_none() => {
                "it needs a heap limit; add --gc heaphardlimit=SIZE"
            }
            "GCRetainVM" if value != 0 && self.regions()? => {
                match self.record.environment.is_windows() {
                    true => {
                        "it keeps segments, and this collector uses regions; name=clrgc.dll has segments"
                    }
                    false => {
                        "it keeps segments, and this collector uses regions; name=libclrgc.so has segments"
                    }
                }
            }
            "GCRegionRange" | "GCRegionSize" if !self.regions()? => {
                "this collector uses segments, not regions"
            }
            "GCHeapCount"
            | "GCMaxHeapCount"
            | "GCNoAffinitize"
            | "GCHeapAffinitizeRanges"
            | "GCHeapAffinitizeMask"
            | "GCDynamicAdaptationMode"
                if workstation =>
            {
                "it applies to server GC only; add --gc server=on"
            }
            "GCHeapAffinitizeMask" if !self.record.environment.is_windows() => {
                "only Windows applies the mask; use heapaffinitizeranges"
            }
            "GCDynamicAdaptationMode" if value == 1 => self.why_no_datas()?,
            _ if name.starts_with("GCDT") || name.starts_with("GCDGen0") => {
                let off = (self.datas() == Some(false))
                    .then_some("DATAS is off; add --gc dynamicadaptationmode=1");
                self.why_no_datas().or(off)?
            }
            _ => return None,
        })
    }

    /// The other setting that the runtime puts first.
    fn outranked(&self, setting: &Setting) -> Option<String> {
        let (name, value) = (setting.definition.name, setting.value());
        let is_below = |other| self.number(other).is_some_and(|most| most < value);
        let ranges = self.get("GCHeapAffinitizeRanges").is_some();
        // From .NET 5, a heap limit binds server GC's threads to cores if, and only if, there are ranges.
        let limit_decides = self.limit().filter(|_| self.major > Some(3));
        let winner = match name {
            "GCgen0size" if is_below("GCGen0MaxBudget") => "GCGen0MaxBudget",
            "GCHeapCount" if is_below("GCMaxHeapCount") => "GCMaxHeapCount",
            "gcConcurrent" if value != 0 && self.get(LATENCY_MODE)?.value() == 0 => LATENCY_MODE,
            "GCNoAffinitize" if (value != 0) == ranges => limit_decides?,
            "GCHeapAffinitizeRanges"
                if self.number("GCNoAffinitize").is_some() && self.limit().is_none() =>
            {
                "GCNoAffinitize"
            }
            "GCHeapAffinitizeRanges"
                if self.major >= Some(8) && self.number("GCHeapAffinitizeMask").is_some() =>
            {
                "GCHeapAffinitizeMask"
            }
            _ if name.contains("HardLimit") => {
                self.limit().filter(|&limit| rank(limit) < rank(name))?
            }
            _ => return None,
        };
        Some(format!("{} outranks it", self.get(winner)?))
    }
}

/// The settings that a runtime of this version finds among a program's `System.GC.*` properties.
fn in_properties(properties: &BTreeMap<String, String>, major: Option<u32>) -> Vec<Setting> {
    let setting = |definition: &'static Definition| {
        let (key, _) = definition
            .property
            .filter(|&(_, since)| major.is_none_or(|major| major >= since))?;
        let value = definition
            .kind
            .parse(properties.get(&format!("System.GC.{key}"))?)?;
        Some(Setting { definition, value })
    };
    TABLE.iter().filter_map(setting).collect()
}

fn gc_properties(record: &Record) -> Option<&BTreeMap<String, String>> {
    record.app.as_ref()?.gc_properties.as_ref()
}

/// Of several heap limits, the runtime takes the one of the lowest rank.
fn rank(limit: &str) -> usize {
    let part = PART_LIMITS.iter().position(|names| names.contains(&limit));
    part.unwrap_or(if limit.ends_with("Percent") { 3 } else { 2 })
}
