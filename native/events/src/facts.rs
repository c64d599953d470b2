//! What a trace says of its process, beside the collections.

use std::collections::HashMap;
use std::io;

use byteorder::{LE, ReadBytesExt};
use gctest_record::{RuntimeInfo, TypeAllocation};

use crate::order::RawEvent;
use crate::providers::{self, text};

const STARTUP_SERVER_GC: u32 = 0x1000;
const LATENCY_MODES: [&str; 5] = [
    "Batch",
    "Interactive",
    "LowLatency",
    "SustainedLowLatency",
    "NoGCRegion",
];
/// Further types count towards the totals only.
const MOST_TYPES: usize = 20_000;
/// How many small types a record names, and how many large ones.
const TYPES_KEPT: usize = 10;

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

#[derive(Default)]
pub(crate) struct Facts {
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
    /// For small and for large objects: the bytes of each type, and of all.
    allocated: [(HashMap<String, u64>, u64); 2],
}

impl Facts {
    /// A payload that is too short is an error, and costs only its own facts.
    pub(crate) fn take(&mut self, event: RawEvent, pointer_bytes: usize) -> io::Result<()> {
        let mut payload = event.payload;
        match event.id {
            providers::ALLOCATION_SAMPLE => {
                let (_, kind, _) = (
                    payload.read_u32::<LE>()?,
                    payload.read_u32::<LE>()?,
                    payload.read_u16::<LE>()?,
                );
                let (bytes, _type) = (
                    payload.read_u64::<LE>()?,
                    payload.read_uint::<LE>(pointer_bytes)?,
                );
                let ((types, total), name) = (
                    &mut self.allocated[usize::from(kind == 1)],
                    text(&mut payload),
                );
                *total = total.saturating_add(bytes);
                if types.len() < MOST_TYPES || types.contains_key(&name) {
                    let sum = types.entry(name).or_default();
                    *sum = sum.saturating_add(bytes);
                }
            }
            // DATAS names its events `SizeAdaptation…`, or on .NET 8 `HeapCount…`.
            providers::DYNAMIC => {
                self.datas |= payload.starts_with(b"S\0i\0z\0e\0A\0")
                    || payload.starts_with(b"H\0e\0a\0p\0C\0")
            }
            providers::RUNTIME_INFORMATION => {
                let mut numbers = [0; 10];
                payload.read_u16_into::<LE>(&mut numbers)?;
                self.server |= payload.read_u32::<LE>()? & STARTUP_SERVER_GC != 0;
                let [_, _, major, minor, patch, ..] = numbers;
                // .NET Core 3 calls itself 4.0, but a shared runtime's folder is named for its version.
                self.version = (major > 4)
                    .then(|| format!("{major}.{minor}.{patch}"))
                    .or_else(|| {
                        let (_mode, _command_line, _guid) = (
                            payload.read_u8(),
                            text(&mut payload),
                            payload.read_u128::<LE>(),
                        );
                        let path = text(&mut payload);
                        let mut folders = path
                            .split(['/', '\\'])
                            .skip_while(|&folder| folder != "Microsoft.NETCore.App");
                        folders
                            .nth(1)
                            .filter(|folder| folder.starts_with("3."))
                            .map(String::from)
                    });
            }
            providers::GC_SETTINGS => {
                let mut sizes = [0; 5];
                payload.read_u64_into::<LE>(&mut sizes)?;
                self.settings = Some(GcSettings {
                    hard_limit_bytes: sizes[0],
                    large_object_threshold_bytes: sizes[1],
                    physical_memory_bytes: sizes[2],
                    gen0_min_budget_bytes: sizes[3],
                    gen0_max_budget_bytes: sizes[4],
                    high_memory_percent: payload.read_u32::<LE>()?,
                    concurrent: payload.read_u32::<LE>()? & 1 != 0,
                });
            }
            providers::PROCESS_INFO => {
                self.described_at_ns = Some(event.at_ns);
                [self.command_line, self.os, self.architecture] = [(); 3].map(|()| {
                    Some(text(&mut payload).trim().to_owned()).filter(|text| !text.is_empty())
                });
            }
            providers::OTHER_PRIVATE => self.has_private_events = true,
            _ => {}
        }
        Ok(())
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

    /// The types that allocated most: the small ones, then the large.
    /// The samples can count one free gap many times, so their bytes are scaled down to `most_small_bytes`.
    pub(crate) fn allocations(&self, most_small_bytes: Option<u64>) -> Vec<TypeAllocation> {
        let top = |large: bool| {
            let (types, total) = &self.allocated[usize::from(large)];
            let excess = most_small_bytes.filter(|most| !large && most < total);
            let scale = excess.map_or(1.0, |most| most as f64 / *total as f64);
            let mut types: Vec<_> = types.iter().collect();
            types.sort_by_key(|&(name, &bytes)| (std::cmp::Reverse(bytes), name));
            types
                .into_iter()
                .take(TYPES_KEPT)
                .map(move |(name, &bytes)| TypeAllocation {
                    name: name.clone(),
                    large,
                    bytes: (bytes as f64 * scale) as u64,
                    percent: (bytes as f64 * 100.0 / (*total).max(1) as f64).round() as u32,
                })
        };
        top(false).chain(top(true)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_samples_never_exceed_what_the_collections_saw() {
        let types = || (HashMap::from([("A".into(), 300), ("B".into(), 100)]), 400);
        let facts = Facts {
            allocated: [types(), types()],
            ..Facts::default()
        };
        let bytes = |most| Vec::from_iter(facts.allocations(most).iter().map(|each| each.bytes));
        assert_eq!(bytes(Some(100)), [75, 25, 300, 100]);
        assert_eq!(bytes(Some(500)), bytes(None));
    }
}
