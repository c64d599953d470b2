//! What kinds of mapping a .NET process's resident memory is in.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::proc_fs::{path, text};
pub use crate::types::Resident;

/// A thread's stack lies above a guard no larger than this.
const LARGEST_GUARD: u64 = 64 << 10;
/// The runtime reserves and commits its own data as the collector does, but in smaller pieces.
const LEAST_GC_MAPPING: u64 = 512 << 10;
const SMALLEST_REGION: u64 = 1 << 20;

/// The system does not label the collector's mappings, so they are known by their shape:
/// memory that was committed at the start of a larger reservation.
///
/// It takes some microseconds for each resident megabyte. `None` if the system does not tell.
pub fn resident(pid: u32) -> Option<Resident> {
    let memory = File::open(path(pid, "mem")).ok();
    let blocks = |mapping: &Mapping| {
        memory
            .as_ref()
            .map_or(0, |memory| large_blocks(memory, mapping))
    };
    let found = sort(&parse(&text(path(pid, "smaps"))), blocks);
    // A process that ends meanwhile leaves the list cut short, and the main stack comes last.
    (found.stacks > 0 && !text(path(pid, "cmdline")).is_empty()).then_some(found)
}

#[derive(Default)]
struct Mapping<'a> {
    start: u64,
    end: u64,
    access: &'a str,
    name: &'a str,
    flags: &'a str,
    resident: u64,
}

impl Mapping<'_> {
    fn is_reserve(&self) -> bool {
        self.name.is_empty() && self.access.starts_with("---")
    }

    /// From .NET 5, the runtime keeps what it has only reserved out of core dumps.
    fn is_runtime_reserve(&self) -> bool {
        self.is_reserve() && self.flags.contains(" dd")
    }

    fn is_guard(&self) -> bool {
        self.is_reserve()
            && self.end.wrapping_sub(self.start) <= LARGEST_GUARD
            && !self.is_runtime_reserve()
    }
}

fn parse(smaps: &str) -> Vec<Mapping<'_>> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for (key, rest) in smaps.lines().filter_map(|line| line.split_once(' ')) {
        let address = |digits| u64::from_str_radix(digits, 16).ok();
        let range = key
            .split_once('-')
            .and_then(|(start, end)| address(start).zip(address(end)));
        let mut words = rest.split_whitespace();
        match (key, range, mappings.last_mut()) {
            (_, Some((start, end)), _) => {
                // A mapping that grows while the list is read comes again.
                mappings.truncate(mappings.partition_point(|earlier| earlier.end <= start));
                mappings.push(Mapping {
                    start,
                    end,
                    access: words.next().unwrap_or_default(),
                    name: words.nth(3).unwrap_or_default(),
                    ..Mapping::default()
                });
            }
            ("Rss:", _, Some(last)) => {
                let kib = words.next().and_then(|kib| kib.parse::<u32>().ok());
                last.resident = u64::from(kib.unwrap_or(0)) << 10;
            }
            ("VmFlags:", _, Some(last)) => last.flags = rest,
            _ => {}
        }
    }
    mappings
}

/// The bytes of `malloc`'s large blocks at the start of a mapping.
///
/// The kernel puts each new block just below the lowest mapping that has room, which is often the collector's,
/// and lists them as one. Only glibc's header tells a block: a zero, and then its size with a flag.
fn large_blocks(memory: &File, mapping: &Mapping) -> u64 {
    const WORD: usize = size_of::<usize>();
    const IS_MAPPED: u64 = 2;
    const PAGE: u64 = 4 << 10;
    let size_at = |address: u64| {
        let mut header = [0; 2 * WORD];
        memory.read_exact_at(&mut header, address).ok()?;
        let (before, size) = header.split_at(WORD);
        let size = usize::from_ne_bytes(size.try_into().ok()?) as u64;
        let is_block = before == [0; WORD] && size % PAGE == IS_MAPPED && size > PAGE;
        is_block.then(|| size - IS_MAPPED)
    };
    let mut end = mapping.start;
    while let Some(size) = size_at(end).filter(|&size| size <= mapping.end.saturating_sub(end)) {
        end += size;
    }
    end - mapping.start
}

fn sort(mappings: &[Mapping], large_blocks: impl Fn(&Mapping) -> u64) -> Resident {
    let (mut found, mut follows_full) = (Resident::default(), false);
    for (place, mapping) in mappings.iter().enumerate() {
        let below = mappings[..place]
            .last()
            .filter(|one| one.end == mapping.start);
        let above = mappings
            .get(place + 1)
            .filter(|one| one.start == mapping.end);
        // The kernel often lists full regions apart, so that only the last of a row has a reserve above it.
        let is_full = (mapping.start | mapping.end).is_multiple_of(SMALLEST_REGION)
            && above.is_some()
            && below.is_some_and(|one| follows_full || one.is_runtime_reserve());
        follows_full = is_full && mapping.name.is_empty() && !mapping.is_reserve();
        let is_committed = is_full
            || mapping.end.wrapping_sub(mapping.start) >= LEAST_GC_MAPPING
                && above.is_some_and(|one| one.is_reserve() && !one.is_guard());
        *match mapping.name {
            "[heap]" => &mut found.malloc,
            "[stack]" => &mut found.stacks,
            "/memfd:doublemapper" => &mut found.code,
            name if name.starts_with('/') => &mut found.files,
            _ if mapping.access.contains('x') => &mut found.code,
            // Only the heaps that `malloc` gives to threads reserve no swap space.
            "" if mapping.flags.contains(" nr") => &mut found.malloc,
            "" if is_committed => {
                let own = mapping.end.wrapping_sub(mapping.start) - large_blocks(mapping);
                found.gc += mapping.resident.min(own);
                found.other += mapping.resident.saturating_sub(own);
                continue;
            }
            "" if below.is_some_and(Mapping::is_guard) => &mut found.stacks,
            _ => &mut found.other,
        } += mapping.resident;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mapping_is_known_by_its_name_or_its_neighbours() {
        let rows = [
            ("1000-2000 r-xp", "/usr/lib/a b.so", 1, ""),
            ("2000-3000 rw-p", "[heap]", 2, ""),
            ("4000000-4100000 rw-p", "", 4, "nr"),
            ("4100000-8000000 ---p", "", 0, "nr"),
            ("8000000-8800000 rw-p", "", 7, ""),
            ("8000000-9000000 rw-p", "", 8, ""),
            ("9000000-9001000 ---p", "", 0, "dd"),
            ("9001000-a000000 rw-p", "", 16, ""),
            ("a000000-a001000 ---p", "", 0, ""),
            ("a001000-a800000 rw-p", "", 32, ""),
            (
                "b000000-b001000 r-xs",
                "/memfd:doublemapper (deleted)",
                64,
                "",
            ),
        ];
        let smaps = String::from_iter(rows.map(|(range, name, kib, flag)| {
            format!("{range} 00000000 00:00 0    {name}\nSize: 9 kB\nRss:    {kib} kB\nVmFlags: mr {flag}\n")
        }));
        let Resident {
            gc,
            malloc,
            stacks,
            code,
            files,
            other,
        } = sort(&parse(&smaps), |_| 0);
        assert_eq!(
            [gc, malloc, stacks, code, files, other].map(|bytes| bytes >> 10),
            [8, 6, 32, 64, 1, 16]
        );
        let with_blocks = sort(&parse(&smaps), |_| (16 << 20) - (3 << 10));
        assert_eq!([with_blocks.gc >> 10, with_blocks.other >> 10], [3, 21]);
        for end in 0..smaps.len() {
            assert!(sort(&parse(&smaps[..end]), |_| 0).malloc <= malloc);
        }
    }

    #[test]
    fn full_regions_within_a_reservation_are_the_collector_s() {
        let sorted = |first_flags: &str| {
            let rows = [
                ("100000-400000 ---p", 0, first_flags),
                ("400000-800000 rw-p", 1, ""),
                ("800000-c00000 rw-p", 2, ""),
                ("c00000-d80000 rw-p", 4, ""),
                ("d80000-2000000 ---p", 0, "dd"),
            ];
            let smaps = String::from_iter(rows.map(|(range, kib, flag)| {
                format!("{range} 00000000 00:00 0\nRss:    {kib} kB\nVmFlags: mr {flag}\n")
            }));
            let found = sort(&parse(&smaps), |_| 0);
            [found.gc >> 10, found.other >> 10]
        };
        assert_eq!([sorted("dd"), sorted("nr")], [[7, 0], [4, 3]]);
    }

    #[test]
    // Under an emulator, which is how ARM is tested, this file has other addresses.
    #[cfg(all(target_env = "gnu", target_arch = "x86_64"))]
    fn a_large_block_of_malloc_is_known_by_its_header() {
        // From 32 MiB, a block always has a mapping of its own.
        let block = std::hint::black_box(vec![0u8; 40 << 20]);
        let start = block.as_ptr() as u64 & !4095;
        let memory = File::open("/proc/self/mem").unwrap();
        let found = [0, 4096].map(|offset| {
            let mapping = Mapping {
                start: start + offset,
                end: start + (41 << 20),
                ..Mapping::default()
            };
            large_blocks(&memory, &mapping) >> 20
        });
        assert_eq!(found, [40, 0]);
    }
}
