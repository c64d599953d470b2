//! What a reader should know before trusting launches.

use gctest_record::{GcSetting, Record, SettingVerdict};
use itertools::Itertools;

use crate::{Launches, LeftOut, conditions, disturbance};

impl Launches {
    /// Each starts with the label, to stand among those of other sets.
    pub fn labelled_warnings(&self) -> impl Iterator<Item = String> {
        self.own_warnings()
            .into_iter()
            .map(|warning| format!("{}: {warning}", self.label))
    }

    /// What a reader should know before trusting these launches, each said once.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.own_warnings();
        warnings.extend(disturbance::of_launches(self.records()));
        warnings
    }

    /// The warnings of several sets, each under its label. A busy machine is named once for all.
    pub fn warnings_of<'a>(sets: impl IntoIterator<Item = &'a Self> + Clone) -> Vec<String> {
        let records = sets.clone().into_iter().flat_map(Self::records);
        let own = sets.into_iter().flat_map(Self::labelled_warnings);
        own.chain(disturbance::of_launches(records)).collect()
    }

    fn own_warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.left_out.iter().map(LeftOut::to_string).collect();
        let copy = |name| format!("{name} repeats another record, and is not counted again");
        warnings.extend(self.copies.iter().map(copy));
        let audits = self.failed_audits();
        warnings
            .extend(audits.map(|(launch, why)| format!("{} failed its audit: {why}", launch.name)));
        warnings.extend(conditions::mixed(self));
        // By name, since the evidence differs a little from launch to launch.
        let settings = self.records().flat_map(|record| &record.settings);
        warnings.extend(ignored(settings).unique_by(|one| &one.name).map(ignoring));
        let shared = self.records().flat_map(|record| &record.warnings);
        let shared = shared.map(ToString::to_string).sorted().dedup();
        warnings.extend(once_each(shared));
        warnings
    }
}

/// One for all that differ only in their figures. A stored warning is just its sentence, so that is what is compared.
fn once_each(warnings: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let words = |warning: &String| warning.replace(char::is_numeric, "");
    let alike = warnings.sorted_by_cached_key(words);
    alike
        .dedup_by_with_count(move |a, b| words(a) == words(b))
        .map(|(count, first)| match count {
            1 => first,
            _ => first + " Other launches say the same, with other figures.",
        })
}

/// Those that the runtime did not obey.
fn ignored<'a>(all: impl Iterator<Item = &'a GcSetting>) -> impl Iterator<Item = &'a GcSetting> {
    all.filter(|setting| setting.verdict == SettingVerdict::Ignored)
}

fn ignoring(setting: &GcSetting) -> String {
    let (name, requested, note) = (&setting.name, &setting.requested, &setting.note);
    format!("the runtime IGNORED {name}={requested}: {note}")
}

/// What a reader should know before trusting one record.
pub fn record_warnings(record: &Record) -> Vec<String> {
    let ignored = ignored(record.settings.iter()).map(ignoring);
    let own = ignored.chain(record.warnings.iter().map(ToString::to_string));
    own.chain(disturbance::of_launch(record)).collect()
}
