//! What a trace says of its process, beside the collections.

use std::io::{self, Read};

use gctest_nettrace::{Event, Provider};
use gctest_record::{Reason, RuntimeInfo};

use crate::ticks::Ticks;

/// Its one event has the runtime's version.
const OWN_PROVIDER: &str = "gctest";
pub(crate) const ALLOCATION_TICK: u32 = 10;
pub(crate) const TRIGGERED: u32 = 35;
const DYNAMIC: u32 = 39;
const RUNTIME_INFORMATION: u32 = 187;
/// Of the rundown.
const GC_SETTINGS: u32 = 10;
/// Of EventPipe.
pub(crate) const PROCESS_INFO: u32 = 1;
const STARTUP_SERVER_GC: u32 = 0x1000;
const LATENCY_MODES: [&str; 5] = [
    "Batch",
    "Interactive",
    "LowLatency",
    "SustainedLowLatency",
    NO_GC_REGION,
];
pub(crate) const NO_GC_REGION: &str = "NoGCRegion";

/// What the collector was configured with. A size of 0 means that none was set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GcSettings {
    pub hard_limit_bytes: u64,
    pub large_object_threshold_bytes: u64,
    pub physical_memory_bytes: u64,
    pub gen0_min_budget_bytes: u64,
    pub gen0_max_budget_bytes: u64,
    pub high_memory_percent: u32,
    pub concurrent: bool,
}

/// A live trace as it is saved. Before .NET 9 the runtime gives its version only in a costly rundown, so that is added.
pub fn with_version<R: Read>(trace: R, version: &str) -> io::Result<impl Read + use<R>> {
    gctest_nettrace::with_note(trace, OWN_PROVIDER, "RuntimeVersion", version)
}

#[derive(Default)]
pub(crate) struct Facts {
    pub ticks: Ticks,
    pub command_line: Option<String>,
    pub os: Option<String>,
    /// When the runtime last gave those, as it does when tracing stops.
    pub described_at_ns: Option<u64>,
    pub architecture: Option<String>,
    pub settings: Option<GcSettings>,
    pub latency_mode: Option<u32>,
    /// Whether the trace would show a thread that waits for a background collection.
    pub has_private_events: bool,
    version: Option<String>,
    server: bool,
    datas: bool,
}

impl Facts {
    pub(crate) fn wants(provider: &Provider, id: u32) -> bool {
        matches!(
            (provider, id),
            (
                Provider::Runtime,
                ALLOCATION_TICK | TRIGGERED | DYNAMIC | RUNTIME_INFORMATION
            ) | (Provider::Rundown, GC_SETTINGS | RUNTIME_INFORMATION)
                | (Provider::EventPipe | Provider::Private, _)
        ) || provider.name() == OWN_PROVIDER
    }

    /// A payload that is too short gives `None`, and costs only its own facts.
    pub(crate) fn take(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        match (event.provider, event.id) {
            (Provider::Runtime, ALLOCATION_TICK) => self.ticks.take(event)?,
            (Provider::Runtime, TRIGGERED)
                if Reason::numbered(fields.u32()?) == Reason::AllocSmall =>
            {
                self.ticks.add_trigger(event.thread)
            }
            // DATAS names its events `SizeAdaptation…`, or on .NET 8 `HeapCount…`.
            (Provider::Runtime, DYNAMIC) => {
                self.datas |= event.payload.starts_with(b"S\0i\0z\0e\0A\0")
                    || event.payload.starts_with(b"H\0e\0a\0p\0C\0")
            }
            (Provider::Runtime | Provider::Rundown, RUNTIME_INFORMATION) => {
                let [_, _, major, minor, patch, ..] = [(); 10].map(|()| fields.u16().unwrap_or(0));
                self.server |= fields.u32()? & STARTUP_SERVER_GC != 0;
                let (_mode, _command_line, _guid) = (fields.u8(), fields.text(), fields.bytes(16));
                // .NET Core 3 calls itself 4.0, but a shared runtime's folder is named for its version.
                let path = fields.text();
                let folder = path
                    .split(['/', '\\'])
                    .skip_while(|&folder| folder != "Microsoft.NETCore.App")
                    .nth(1)
                    .filter(|folder| folder.starts_with("3."));
                self.version = (major > 4)
                    .then(|| format!("{major}.{minor}.{patch}"))
                    .or(folder.map(String::from))
                    .or(self.version.take());
            }
            (Provider::Rundown, GC_SETTINGS) => {
                self.settings = Some(GcSettings {
                    hard_limit_bytes: fields.u64()?,
                    large_object_threshold_bytes: fields.u64()?,
                    physical_memory_bytes: fields.u64()?,
                    gen0_min_budget_bytes: fields.u64()?,
                    gen0_max_budget_bytes: fields.u64()?,
                    high_memory_percent: fields.u32()?,
                    concurrent: fields.u32()? & 1 != 0,
                });
            }
            (Provider::EventPipe, PROCESS_INFO) => {
                self.described_at_ns = Some(event.at_ns);
                [self.command_line, self.os, self.architecture] = [(); 3].map(|()| {
                    Some(fields.text().trim().to_owned()).filter(|text| !text.is_empty())
                });
            }
            (Provider::Other(name), _) if name == OWN_PROVIDER => {
                self.version = Some(fields.text())
            }
            (Provider::Private, _) => self.has_private_events = true,
            _ => {}
        }
        Some(())
    }

    /// Adds to what the caller already knows of the runtime.
    pub(crate) fn describe(
        &self,
        runtime: &mut RuntimeInfo,
        most_heaps: u32,
        generations: Option<usize>,
    ) {
        if runtime.version.is_empty() {
            runtime.version = self.version.clone().unwrap_or_default();
        }
        if runtime.description.is_empty() {
            runtime.description = match (runtime.version.as_str(), generations) {
                ("", Some(4)) => ".NET Core 3".into(),
                ("", _) => ".NET of an unknown version".into(),
                (version, _) if version.starts_with("3.") => format!(".NET Core {version}"),
                (version, _) => format!(".NET {version}"),
            };
        }
        runtime.server_gc |= self.server || self.datas || most_heaps > 1;
        if self.datas {
            runtime
                .gc_configuration
                .get_or_insert_default()
                .insert("GCDynamicAdaptationMode".into(), "1".into());
        }
        let mode = self
            .latency_mode
            .and_then(|mode| LATENCY_MODES.get(mode as usize));
        runtime.latency_mode = mode.copied().unwrap_or("unknown").into();
        let limit = self
            .settings
            .map(|settings| settings.hard_limit_bytes)
            .filter(|&bytes| bytes > 0);
        runtime.available_memory_bytes = limit.or(runtime.available_memory_bytes);
    }
}
