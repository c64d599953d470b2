//! A program's own `runtimeconfig.json`, and the collector's settings in it.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use gctest_system::process::Process;
use regex_lite::Regex;
use serde_json::Value;

use crate::identity::{is_dotnet_program, without_suffix};

const MAX_FILE_MIB: u64 = 4;
/// In the host of a program that is published as a single file, this follows the place of the bundle's header.
const BUNDLE_SIGNATURE: [u8; 16] =
    *b"\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32";
/// A host with the whole runtime in it has about 12 MiB.
const MOST_HOST_BYTES: u64 = 32 << 20;

/// The collector's part of [`of`].
pub fn gc_properties(process: Process, assembly: &Path) -> Option<BTreeMap<String, String>> {
    of(process, assembly).as_ref().map(of_collector)
}

/// As [`read`], for a process. `assembly` is its entry assembly or its executable. `None` if there is no such file to read.
pub fn of(process: Process, assembly: &Path) -> Option<Value> {
    let command = process.command();
    // Only `dotnet exec` takes this option, and before the assembly.
    let of_host = command
        .iter()
        .take_while(|word| !word.to_lowercase().ends_with(".dll"));
    let named = of_host.skip_while(|word| *word != "--runtimeconfig").nth(1);
    let file = match named.filter(|_| is_dotnet_program(&process.executable())) {
        Some(file) => file.into(),
        None if assembly == process.executable() => {
            without_suffix(assembly).with_added_extension("runtimeconfig.json")
        }
        None => assembly.with_extension("runtimeconfig.json"),
    };
    match assembly == process.executable() {
        true => read(&process.resolve(&file)).or_else(|| bundled(process.open_executable().ok()?)),
        false => read(&process.resolve(&file)),
    }
}

/// The file's `runtimeOptions`.
pub fn read(file: &Path) -> Option<Value> {
    parse(&gctest_files::read_text(file, MAX_FILE_MIB).ok()?)
}

/// As [`read`], from the bundle of a single file, of .NET 5 or later.
fn bundled(mut executable: impl Read + Seek) -> Option<Value> {
    let mut piece = |start, length| {
        let mut bytes = Vec::new();
        executable.seek(SeekFrom::Start(start)).ok()?;
        executable
            .by_ref()
            .take(length)
            .read_to_end(&mut bytes)
            .ok()
            .map(|_| bytes)
    };
    let number =
        |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let host = piece(0, MOST_HOST_BYTES)?;
    let signature = host
        .windows(BUNDLE_SIGNATURE.len())
        .position(|part| part == BUNDLE_SIGNATURE)?;
    let header = piece(
        number(&host, signature.checked_sub(8)?).filter(|&at| at > 0)?,
        256,
    )?;
    // Two numbers of the version and one of the files; the id, after its length; then the place and size of deps.json.
    let at = 12 + 1 + usize::from(*header.get(12)?) + 16;
    let json = piece(
        number(&header, at)?,
        number(&header, at + 8)?.min(MAX_FILE_MIB << 20),
    )?;
    parse(&gctest_files::text(&json).ok()?)
}

fn parse(text: &str) -> Option<Value> {
    // The runtime's reader allows comments.
    let string_or_comment = Regex::new(r#"("(?:\\.|[^"\\])*")|//[^\n]*|/\*(?s:.*?)\*/"#).ok()?;
    let config: Value = serde_json::from_str(&string_or_comment.replace_all(text, "$1")).ok()?;
    Some(config["runtimeOptions"].clone())
}

fn of_collector(options: &Value) -> BTreeMap<String, String> {
    let properties = options["configProperties"].as_object().into_iter();
    let wanted = |(key, value): (&String, &Value)| {
        let lower = key.to_lowercase();
        let value = value.as_str().map_or(value.to_string(), String::from);
        // A setting that has no public name goes by its own, such as `GCgen0size`.
        (lower.starts_with("system.gc.") || lower.starts_with("gc")).then(|| (key.clone(), value))
    };
    properties.flatten().filter_map(wanted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_file_s_bundle_holds_the_file_and_damage_only_loses_it() {
        let json = br#"{"runtimeOptions": {"configProperties": {"System.GC.Server": true}}}"#;
        let number = |value: usize| (value as u64).to_le_bytes();
        let host = [&b"host"[..], &number(28 + json.len()), &BUNDLE_SIGNATURE].concat();
        let header = [
            &[6; 12][..],
            b"\x02id",
            &[0; 16],
            &number(28),
            &number(json.len()),
        ]
        .concat();
        let file = [&host[..], json, &header].concat();
        let found = bundled(std::io::Cursor::new(&file)).unwrap();
        assert_eq!(of_collector(&found)["System.GC.Server"], "true");
        for length in 0..file.len() {
            assert_eq!(bundled(std::io::Cursor::new(&file[..length])), None);
            let mut damaged = file.clone();
            damaged[length] = 0xff;
            bundled(std::io::Cursor::new(damaged));
        }
    }

    #[test]
    fn the_collector_s_properties_are_read_past_comments() {
        let text = r#"{ "runtimeOptions": { "configProperties": { // "System.GC.Server": true,
            "System.GC.Concurrent": false, /* why
            */ "System.GC.HeapHardLimit": 805306368, "System.GC.Name": "a//b\"/*", "Other": 1 } } }"#;
        let parse = |text| parse(text).as_ref().map(of_collector);
        let found = parse(text).unwrap().into_values();
        assert_eq!(Vec::from_iter(found), ["false", "805306368", "a//b\"/*"]);
        assert_eq!(
            [parse("{}"), parse("[1]"), parse("{")],
            [Some(BTreeMap::new()), Some(BTreeMap::new()), None]
        );
    }
}
