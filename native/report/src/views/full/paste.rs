//! A launch's settings, ready to paste, in the form that its runtime reads.

use gctest_record::Record;
use gctest_settings::{Collector, Setting};
use gctest_system::shell::Shell;

use crate::document::Document;

pub(super) const IN_PROJECT: &str = "Or in the project file, just before </Project>:";

/// Ignored settings are among them: one that was only capped may still have shaped the result.
pub(super) fn lines_to_ship(document: &mut Document, label: &str, record: &Record) {
    let (collector, settings) = (Collector::of(record), Collector::requested(record));
    let runtime = record.environment.runtime.as_ref();
    let runtime = runtime.map_or("this runtime", |runtime| &runtime.description);
    let given = record.environment.plain_given_variables();
    let variables = settings
        .iter()
        .filter_map(|setting| collector.variable(setting));
    let exports = variables
        .chain(given.clone())
        .map(|(name, value)| Shell::USUAL.export(&name, &value));
    document.code(
        format!("For {label}, in the environment:"),
        exports.collect(),
    );

    let lacking = settings
        .iter()
        .filter(|setting| setting.statement().is_none() && collector.property(setting).is_none());
    let lacking: Vec<_> = lacking
        .map(Setting::key)
        .chain(given.keys().cloned())
        .collect();
    let caption = match &lacking[..] {
        [] => IN_PROJECT.into(),
        _ => format!(
            "Or in the project file, just before </Project>. On {runtime} it cannot set {}; keep that in the environment:",
            lacking.join(" or ")
        ),
    };
    document.code(caption, collector.project_lines(&settings));
    document.code(
        format!("For {label}, at the start of the program:"),
        settings.iter().filter_map(Setting::statement).collect(),
    );
}
