//! The lines of a project file that put settings in `runtimeconfig.json`.

use crate::value::Kind;
use crate::{Collector, Setting};

/// The SDK writes these keys from properties of its own, which outrank an item in the project.
const BUILD_PROPERTIES: [(&str, &str); 4] = [
    ("Server", "ServerGarbageCollection"),
    ("Concurrent", "ConcurrentGarbageCollection"),
    ("RetainVM", "RetainVMGarbageCollection"),
    ("DynamicAdaptationMode", "GarbageCollectionAdaptationMode"),
];

impl Collector<'_> {
    /// What follows `System.GC.` in `runtimeconfig.json`, if this runtime reads `setting` there.
    pub fn property(&self, setting: &Setting) -> Option<&'static str> {
        let (key, since) = setting.definition.property?;
        (self.major.unwrap_or(3) >= since).then_some(key)
    }

    /// The lines for the end of a project file. A setting that has no [`property`](Self::property) is left out.
    pub fn project_lines(&self, settings: &[Setting]) -> Vec<String> {
        let (mut properties, mut items) = (Vec::new(), Vec::new());
        for setting in settings {
            let Some(key) = self.property(setting) else {
                continue;
            };
            let value = match &setting.definition.kind {
                Kind::Switch => (setting.value() != 0).to_string(),
                kind if kind.is_text() => setting.spelt(),
                _ => setting.value().to_string(),
            };
            match BUILD_PROPERTIES.iter().find(|(known, _)| *known == key) {
                Some((_, name)) => properties.push(format!("  <{name}>{value}</{name}>")),
                None => items.push(format!(r#"  <RuntimeHostConfigurationOption Include="System.GC.{key}" Value="{value}" />"#)),
            }
        }
        let groups = [("PropertyGroup", properties), ("ItemGroup", items)].into_iter();
        let used = groups.filter(|(_, lines)| !lines.is_empty());
        used.flat_map(|(tag, lines)| {
            [vec![format!("<{tag}>")], lines, vec![format!("</{tag}>")]].concat()
        })
        .collect()
    }
}
