//! `tizen-api.tsv` holds the rows of TizenFX's API that the app needs, and their state at API 6 to 14.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::device::shipped_assemblies;
use crate::support::{build_dotnet, dotnet, files_in, root};

const IDENTITY: &str = ", Version=4.0.0.0, Culture=neutral, PublicKeyToken=eba370b203a2e242";
const LEVELS: usize = 9;

static LISTER: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("TizenDouble/ApiListing"));

/// A class that the double derives from `object` lets the app use nothing of its real base.
fn without_base(row: &str) -> Option<String> {
    let (class, _) = row
        .split_once(" : ")
        .filter(|_| row.contains("\tclass\t"))?;
    Some(format!("{class} : object"))
}

fn rows_at_every_level() -> BTreeSet<String> {
    let table = fs::read_to_string(root().join("dotnet/TizenDouble/tizen-api.tsv")).unwrap();
    let mut levels = BTreeMap::<String, BTreeSet<usize>>::new();
    for line in table.lines().skip(1) {
        let cells: Vec<_> = line.split('\t').collect();
        let (row, states) = (cells[..4].join("\t"), &cells[4..]);
        let public = (0..LEVELS).filter(|&level| ["y", "obsolete"].contains(&states[level]));
        for row in without_base(&row).into_iter().chain([row]) {
            levels.entry(row).or_default().extend(public.clone());
        }
    }
    levels
        .into_iter()
        .filter(|(_, levels)| levels.len() == LEVELS)
        .map(|(row, _)| row)
        .collect()
}

fn is_tizens(assembly: &Path) -> bool {
    assembly
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .starts_with("Tizen.")
}

/// Returns the rows that were checked.
fn check(assemblies: Vec<PathBuf>) -> String {
    let output = Command::new(dotnet("8"))
        .arg(LISTER.join("ApiListing.dll"))
        .args(assemblies)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let (listing, known) = (
        String::from_utf8(output.stdout).unwrap(),
        rows_at_every_level(),
    );
    let strangers: Vec<_> = listing
        .lines()
        .filter(|row| !row.ends_with(IDENTITY) && !known.contains(*row))
        .collect();
    assert!(
        strangers.is_empty(),
        "not in Tizen at every API level:\n{}",
        strangers.join("\n")
    );
    listing
}

#[test]
fn the_shipped_assemblies_use_only_what_every_api_level_has() {
    assert!(
        !shipped_assemblies()
            .iter()
            .any(|assembly| is_tizens(assembly))
    );
    let listing = check(shipped_assemblies());
    assert!(
        listing.contains(&format!("Tizen.NUI{IDENTITY}")) && listing.contains("float PixelSize")
    );
}

#[test]
fn the_double_has_the_real_signatures() {
    let listing = check(
        files_in(&LISTER, "dll")
            .into_iter()
            .filter(|assembly| is_tizens(assembly))
            .collect(),
    );
    assert_eq!(listing.matches(IDENTITY).count(), 4);
    assert!(
        listing.contains(
            "protected virtual void OnLowMemory(Tizen.Applications.LowMemoryEventArgs e)"
        )
    );
}
