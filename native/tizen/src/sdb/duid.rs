//! Samsung's TVs and watches install only what a distributor has signed for their own id, the DUID.

use super::{Device, Fault};
use crate::Package;
use crate::package::Certificate;

/// Shorter than any DUID, and longer than a TV's `closed`.
const SHORTEST: usize = 8;

impl Device {
    /// `None` if the device has none, or does not say.
    pub(super) fn duid(&self) -> Option<String> {
        let output = if self.is_locked_down() {
            self.insist(&["shell", "0", "getduid"], is_duid)
        } else if self.kind() == "wearable" {
            self.call(&["shell", "/opt/etc/duid-gadget", "2.0"])
        } else {
            return None;
        };
        Some(output.ok().filter(|output| is_duid(output))?.trim().into())
    }

    /// Refuses certificates that are for other devices. Those that name none are for the device to judge.
    pub(super) fn check_duid(&self, package: &Package, duid: &str) -> Result<(), Fault> {
        let distributors = package.distributors();
        // A watch has a DUID of each version, such as `1.0#…` and `2.0#…`, and we know only one.
        let version = |id: &str| id.split_once('#').map(|(version, _)| version.to_owned());
        let listed = distributors.iter().flat_map(|one| &one.devices);
        let listed: Vec<_> = listed.filter(|id| version(id) == version(duid)).collect();
        if listed.is_empty() && self.is_locked_down() {
            (self.sdb.note)(&format!(
                "warning: {}: the distributor's certificate does not list this TV's DUID, {duid}, \
                 so the TV will probably refuse the package",
                self.serial
            ));
        }
        if listed.is_empty() || listed.iter().any(|id| *id == duid) {
            return Ok(());
        }
        Err(Fault::OtherDevice {
            duid: duid.into(),
            signers: signers(package),
        })
    }
}

fn is_duid(output: &str) -> bool {
    let is_allowed = |each: char| each.is_ascii_alphanumeric() || "#.+/=_-".contains(each);
    output.trim().len() >= SHORTEST && output.trim().chars().all(is_allowed)
}

/// Who signed `package`. Each starts a new, indented line.
pub(super) fn signers(package: &Package) -> String {
    let line = |role, certificate: Certificate| format!("\n  {role}: {certificate}");
    let author = package.author().map(|one| line("author", one));
    let distributors = package
        .distributors()
        .into_iter()
        .map(|one| line("distributor", one));
    author.into_iter().chain(distributors).collect()
}
