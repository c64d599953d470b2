//! A cell's settings, ready to paste.

use gctest_analysis::Launches;
use gctest_record::SettingOrigin;
use gctest_settings::Setting;

use crate::document::{Block, Document};

/// Ignored settings are among them: one that was only capped may still have shaped the result.
pub(super) fn winning_settings(document: &mut Document, winner: &Launches) {
    let recorded = winner
        .typical()
        .into_iter()
        .flat_map(|record| &record.settings);
    let settings: Vec<Setting> = recorded
        .filter(|setting| setting.origin == SettingOrigin::Requested)
        .filter_map(|setting| {
            format!("{}={}", setting.name, setting.requested)
                .parse()
                .ok()
        })
        .collect();
    let mut code = |caption: String, lines: Vec<String>| {
        if !lines.is_empty() {
            document.blocks.push(Block::Code { caption, lines });
        }
    };
    let label = &winner.label;
    let configurable = || {
        settings
            .iter()
            .filter(|setting| setting.statement().is_none())
    };
    let exports = configurable()
        .flat_map(Setting::variables)
        .map(|(name, value)| format!("export {name}={value}"));
    code(
        format!("For {label}, in the environment (.NET Core 3.1 reads only COMPlus_):"),
        exports.collect(),
    );

    let properties: Vec<_> = settings.iter().filter_map(Setting::property).collect();
    let lacking: Vec<_> = configurable()
        .filter(|setting| setting.property().is_none())
        .map(Setting::key)
        .collect();
    if !properties.is_empty() {
        let json = format!(
            "{{ \"runtimeOptions\": {{ \"configProperties\": {{\n  {}\n}} }} }}",
            properties.join(",\n  ")
        );
        code(
            "Or in runtimeconfig.json:".into(),
            json.lines().map(String::from).collect(),
        );
    }
    code(
        format!("For {label}, at the start of the program:"),
        settings.iter().filter_map(Setting::statement).collect(),
    );
    if !lacking.is_empty() {
        document.note(format!(
            "Up to .NET 8, runtimeconfig.json cannot set {}; use the environment.",
            lacking.join(" or ")
        ));
    }
}
