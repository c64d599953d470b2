//! How the workload's code was compiled, which changes what it costs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use gctest_record::{RuntimeInfo, major_version};

/// The `Machine` in the header of an assembly that holds only IL, for any CPU.
const ANY_CPU: [u8; 2] = 0x014c_u16.to_le_bytes();

/// Says in `info` whether the assembly called `name` has precompiled code, and whether the runtime
/// compiles in tiers. What the app's configuration says of tiers is in `info` already.
pub fn describe_compilation(info: &mut RuntimeInfo, name: &str) {
    let maps = gctest_system::inspect::mapped_files(std::process::id());
    describe(info, name, &maps, |name| std::env::var(name).ok());
}

fn describe(
    info: &mut RuntimeInfo,
    name: &str,
    maps: &[PathBuf],
    variable: impl Fn(&str) -> Option<String>,
) {
    let major = major_version(&info.version);
    let switch = |name| {
        let new = variable(&format!("DOTNET_{name}")).filter(|_| major >= Some(6));
        let text = new.or_else(|| variable(&format!("COMPlus_{name}")))?;
        Some(u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()? != 0)
    };
    info.tiered_compilation = switch("TieredCompilation")
        .or(info.tiered_compilation)
        .or(Some(true));
    info.precompiled =
        has_native_code(maps, name).map(|has| has && switch("ReadyToRun") != Some(false));
}

/// Tizen's installer leaves native code in `NAME.ni.dll`, or in the assembly itself.
fn has_native_code(maps: &[PathBuf], name: &str) -> Option<bool> {
    let find = |file: String| maps.iter().find(|path| path.ends_with(&file));
    if find(format!("{name}.ni.dll")).is_some() {
        return Some(true);
    }
    let mut file = File::open(find(format!("{name}.dll"))?).ok()?;
    let mut read = |at: u64, bytes: &mut [u8]| {
        file.seek(SeekFrom::Start(at)).ok()?;
        file.read_exact(bytes).ok()
    };
    let (mut header_at, mut machine) = ([0; 4], [0; 2]);
    read(0x3c, &mut header_at)?;
    read(u64::from(u32::from_le_bytes(header_at)) + 4, &mut machine)?;
    Some(machine != ANY_CPU)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives whether it is precompiled, and whether it is tiered.
    fn described(
        file: &str,
        machine: u16,
        version: &str,
        variables: &[(&str, &str)],
    ) -> [Option<bool>; 2] {
        let folder = tempfile::TempDir::with_prefix("an app ").unwrap();
        let mut bytes = vec![0; 0x90];
        bytes[0x3c] = 0x80;
        bytes[0x84..0x86].copy_from_slice(&machine.to_le_bytes());
        let path = folder.path().join(file);
        std::fs::write(&path, bytes).unwrap();
        let mut info = RuntimeInfo {
            version: version.into(),
            ..RuntimeInfo::default()
        };
        describe(&mut info, "Work", &[path], |name| {
            variables
                .iter()
                .find(|each| each.0 == name)
                .map(|each| each.1.into())
        });
        [info.precompiled, info.tiered_compilation]
    }

    #[test]
    fn native_code_is_found_in_the_assembly_or_beside_it() {
        const LINUX_ARM: u16 = 0x01c4 ^ 0x7b79;
        assert_eq!(described("Work.dll", 0x14c, "8.0", &[])[0], Some(false));
        assert_eq!(described("Work.dll", LINUX_ARM, "8.0", &[])[0], Some(true));
        assert_eq!(described("Work.ni.dll", 0x14c, "3.1", &[])[0], Some(true));
        assert_eq!(described("Other.dll", LINUX_ARM, "8.0", &[])[0], None);
        let off = [("COMPlus_ReadyToRun", "0")];
        assert_eq!(
            described("Work.dll", LINUX_ARM, "8.0", &off)[0],
            Some(false)
        );
    }

    #[test]
    fn tiers_follow_the_variable_that_this_runtime_reads() {
        let tiered = |version, name| described("Work.dll", 0x14c, version, &[(name, "0")])[1];
        assert_eq!(tiered("8.0", "DOTNET_TieredCompilation"), Some(false));
        assert_eq!(tiered("3.1", "DOTNET_TieredCompilation"), Some(true));
        assert_eq!(tiered("3.1", "COMPlus_TieredCompilation"), Some(false));
    }
}
