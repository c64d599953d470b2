use std::path::Path;
use std::thread;
use std::time::Duration;

use gctest_remote::APP_ID;

use super::{Device, Fault};
use crate::Package;

/// sdb hands the file's name to a shell on the device, so the name is ours and not the user's.
const FILE_NAME: &str = "TizenGCTest.tpk";

/// An installation copies megabytes and compiles the assemblies, so it gets this many timeouts.
const SLOWNESS: u32 = 10;

/// A TV reports success before the app can be launched.
const TV_SETTLING_TIME: Duration = Duration::from_secs(2);

#[derive(PartialEq, Debug)]
enum Verdict<'a> {
    Installed,
    /// `code` is the package manager's, without its sign.
    Refused {
        code: Option<u32>,
        line: &'a str,
    },
    Unclear,
}

impl Device {
    pub fn install(&self, package: &Package) -> Result<(), Fault> {
        self.check_version()?;
        if !package.cpus().contains(&self.cpu()) {
            return Err(Fault::NoLibrary(
                self.cpu().into(),
                package.cpus().join(", "),
            ));
        }
        let folder = tempfile::tempdir()?;
        let file = folder.path().join(FILE_NAME);
        package.save(&file)?;
        self.install_file(&file)?;
        if self.is_locked_down() {
            if self.is_emulator() {
                // After a first installation, a TV emulator cannot load the package's libraries.
                self.install_file(&file)?;
            }
            thread::sleep(TV_SETTLING_TIME);
        }
        Ok(())
    }

    fn install_file(&self, file: &Path) -> Result<(), Fault> {
        let timeout = self.sdb.timeout * SLOWNESS;
        let mut output = self.call_within(&["install", &file.to_string_lossy()], timeout)?;
        // Firmware differs in which of the two ways it knows.
        if self.is_locked_down() && verdict(&output) == Verdict::Unclear {
            let remote = self.push(file, FILE_NAME, timeout)?;
            output =
                self.call_within(&["shell", "0", "vd_appinstall", APP_ID, &remote], timeout)?;
        }
        match verdict(&output) {
            Verdict::Installed => Ok(()),
            Verdict::Refused { code, line } => Err(self.install_error(code, line, &output)),
            Verdict::Unclear => Err(self.explain("install the package", &output)),
        }
    }

    /// The codes are those of Tizen's `package-manager.h`.
    fn install_error(&self, code: Option<u32>, line: &str, output: &str) -> Fault {
        let said = format!("it said {line:?}");
        let sdb = format!("sdb -s '{}'", self.serial);
        let cure = match code {
            Some(11) if self.is_locked_down() => {
                return Fault::OtherAuthor(format!("{sdb} shell 0 vd_appuninstall {APP_ID}"));
            }
            Some(11) => return Fault::OtherAuthor(format!("{sdb} uninstall {APP_ID}")),
            // The certificate check's own codes for the two ends of the validity period.
            Some(12) if output.contains("<-6>") || output.contains("<-7>") => {
                return Fault::CertificateLapsed(said);
            }
            Some(10 | 12..=14) => {
                let cure = if self.is_locked_down() {
                    format!(
                        "sign with a Samsung distributor certificate that lists this TV's DUID \
                         (`{sdb} shell 0 getduid`)"
                    )
                } else if self.is_emulator() {
                    "sign with certificates from Tizen's Certificate Manager".into()
                } else {
                    "sign with certificates from Tizen's Certificate Manager (for a Samsung watch, \
                     Samsung certificates that list its DUID)"
                        .into()
                };
                return Fault::CertificateRefused { said, cure };
            }
            Some(3) => "its storage is full: remove some apps",
            Some(4) => {
                "its Tizen is older than the package's, or its policy forbids the installation"
            }
            Some(6..=9 | 19 | 23) => "it cannot read the package: pack it again",
            _ => "check that developer mode is on and that the certificate is one for this device",
        };
        Fault::InstallRefused { said, cure }
    }
}

/// Reads either dialect, since a TV may speak both in one output.
fn verdict(output: &str) -> Verdict<'_> {
    // The most informative kinds of line come first.
    let complaints: Vec<_> = ["install failed", "] failed", "key[error]", "val[fail]"]
        .iter()
        .filter_map(|mark| output.lines().find(|line| line.contains(mark)))
        .collect();
    if let Some(line) = complaints.first() {
        let code = complaints.iter().find_map(|line| code_in(line));
        let line = line.trim();
        Verdict::Refused { code, line }
    } else if output.contains("key[end] val[ok]") || output.contains("install completed") {
        Verdict::Installed
    } else {
        Verdict::Unclear
    }
}

/// Finds the 12 in `[-12]`, `[118, -12]` or `[118012]`.
fn code_in(line: &str) -> Option<u32> {
    line.split('[').skip(1).find_map(|rest| {
        let number: i32 = rest
            .split_once(']')?
            .0
            .rsplit(',')
            .next()?
            .trim()
            .parse()
            .ok()?;
        match number {
            ..0 => Some(number.unsigned_abs()),
            118_001..119_000 => Some(number.unsigned_abs() % 1000),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_refusal_keeps_its_code_among_any_other_lines(
            before in r"[\[\],é 0-9\r\n-]{0,40}(install completed)?",
            after in r"[\[\],é 0-9\r\n-]{0,40}(key\[end\] val\[ok\])?",
            code in 1..1000u32,
            dialect in 0..3usize,
        ) {
            let line = &[
                format!("app_id[a] install failed[118, -{code}]"),
                format!("app_id[a] install failed[118{code:03}]"),
                format!("pkgid[a] key[error] val[-{code}]"),
            ][dialect];
            let output = format!("{before}\n{line}\r\n{after}");
            prop_assert_eq!(verdict(&output), Verdict::Refused { code: Some(code), line });
        }
    }

    #[test]
    fn every_dialect_gives_its_code() {
        let reply = "__return_cb req_id[1] pkg_type[tpk] pkgid[a]";
        for (output, expected) in [
            (
                format!("{reply} key[error] val[-11]\n{reply} key[end] val[fail]"),
                Some(11),
            ),
            (
                format!("{reply} key[end] val[fail]\r\nprocessing result : No space [-3] failed"),
                Some(3),
            ),
            (format!("{reply} key[end] val[fail]"), None),
            (
                "app_id[a] install failed[118, -12], reason: Check certificate error".into(),
                Some(12),
            ),
            ("app_id[a] install failed[118019]".into(), Some(19)),
            ("app_id[a] install failed[118]".into(), None),
            (
                format!("{reply} key[error] val[-4]\napp_id[a] install failed[118]"),
                Some(4),
            ),
        ] {
            assert!(
                matches!(verdict(&output), Verdict::Refused { code, .. } if code == expected),
                "{output}"
            );
        }
    }

    #[test]
    fn only_a_stated_success_is_one() {
        for output in [
            "pkgid[a] key[end] val[ok]\r\nspend time",
            "app_id[a] install completed",
        ] {
            assert_eq!(verdict(output), Verdict::Installed);
        }
        for output in [
            "",
            "closed",
            "1 file(s) pushed.\nkey[install_percent] val[60]",
        ] {
            assert_eq!(verdict(output), Verdict::Unclear);
        }
    }
}
