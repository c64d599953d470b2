//! Whether each requested or inherited setting took effect.

use gctest_record::SettingVerdict::{Confirmed, Ignored, Unverifiable};
use gctest_record::{GcSetting, Record, SettingOrigin};

use crate::evidence::{self, Evidence};
use crate::table::{self, Definition, LATENCY_MODE, LATENCY_MODE_VARIABLE};
use crate::variables::{self, DOTNET_PREFIX_SINCE, Reading};
use crate::{Collector, Setting};

/// Judges the settings that were asked for, then every other GC variable that the process had.
pub fn read_back(requested: &[Setting], record: &Record) -> Vec<GcSetting> {
    let collector = Collector::of(record).with(requested);
    let asked = requested.iter().map(|setting| {
        let evidence = judge(setting, &collector);
        entry(
            setting.key(),
            setting.spelt(),
            SettingOrigin::Requested,
            evidence,
        )
    });
    let others = inherited_variables(requested, record).map(|(name, text)| {
        let (meaning, evidence) = inherited(name, text, &collector);
        entry(name.clone(), meaning, SettingOrigin::Inherited, evidence)
    });
    asked.chain(others).collect()
}

/// Puts the verdicts in the record, with a warning for each variable that the runtime misread.
pub fn add_verdicts(requested: &[Setting], record: &mut Record) {
    if record.environment.is_windows() {
        // There the runtime reads a variable in any letter case.
        let given = std::mem::take(&mut record.environment.gc_variables).into_iter();
        let usual =
            given.map(|(name, text)| (variables::usual_spelling(&name).unwrap_or(name), text));
        record.environment.gc_variables = usual.collect();
    }
    record.settings = read_back(requested, record);
    let collector = Collector::of(record);
    let warning = |(name, text): (&String, &String)| {
        let definition =
            definition_of(name).filter(|found| why_unread(name, found, &collector).is_none())?;
        misreading(name, text, &variables::read(definition, text)?)
    };
    let warnings = inherited_variables(requested, record).filter_map(warning);
    for sentence in Vec::from_iter(warnings) {
        record.warn(sentence);
    }
}

/// A sentence, if the runtime read only the start of a value.
fn misreading(name: &str, text: &str, reading: &Reading) -> Option<String> {
    let Reading { setting, cut_to } = reading;
    let digits = cut_to.as_ref()?;
    let meant = setting.definition.kind.parse(text).map(|value| Setting {
        value,
        ..setting.clone()
    });
    let advice = match meant {
        // `0 MB` is cut short, and still means what it says.
        Some(meant) if meant == *setting => return None,
        Some(meant) => format!("for {meant}, write {name}={}", meant.variable("").1),
        None => format!(
            "it takes {}, in hexadecimal",
            setting.definition.kind.describe()
        ),
    };
    Some(format!(
        "{name}={text} does not mean what it says: the runtime reads only the leading hexadecimal \
         digits, {digits}, and takes it for {setting}; {advice}."
    ))
}

fn inherited_variables<'a>(
    requested: &[Setting],
    record: &'a Record,
) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
    let ours = requested.iter().flat_map(Setting::variables);
    let ours: Vec<String> = ours.map(|(name, _)| name).collect();
    let all = record.environment.gc_variables.iter();
    all.filter(move |(name, _)| !ours.contains(name))
}

fn entry(name: String, requested: String, origin: SettingOrigin, evidence: Evidence) -> GcSetting {
    GcSetting {
        name,
        requested,
        origin,
        effective: evidence.effective,
        verdict: evidence.verdict,
        note: evidence.note,
    }
}

/// What the run showed comes first, then the rules of the runtime's source, then the runtime's list.
fn judge(setting: &Setting, collector: &Collector) -> Evidence {
    let evidence = collector
        .runtime()
        .and_then(|_| evidence::of(setting, collector));
    match (
        evidence.filter(|evidence| evidence.observed || collector.obeys(setting)),
        collector.why_ignored(setting),
    ) {
        (Some(evidence), None) => evidence,
        (Some(evidence), Some(_)) if evidence.verdict == Confirmed => evidence,
        (Some(evidence), Some(cause)) => Evidence {
            verdict: Ignored,
            ..evidence.because(&cause)
        },
        (None, Some(cause)) => Evidence::reasoned(Ignored, cause),
        (None, None) => {
            let note = match collector.runtime() {
                None => "the runtime did not start",
                Some(_) if collector.is_app() => "the program's GC events do not show it",
                Some(_) => "this runtime does not report it",
            };
            Evidence::reasoned(Unverifiable, note)
        }
    }
}

fn definition_of(variable: &str) -> Option<&'static Definition> {
    table::find(variable).filter(|_| variable != LATENCY_MODE_VARIABLE)
}

/// What the variable means, and what it did.
fn inherited(variable: &str, text: &str, collector: &Collector) -> (String, Evidence) {
    let unread = |verdict, note: String| (text.into(), Evidence::reasoned(verdict, note));
    let Some(definition) = definition_of(variable) else {
        return unread(Unverifiable, "gctest does not know this variable".into());
    };
    let why_unread = why_unread(variable, definition, collector);
    let Some(Reading { setting, cut_to }) = variables::read(definition, text) else {
        let key = definition.key();
        let note = format!("the runtime finds no hexadecimal number in it; use --gc {key}=…");
        return unread(Ignored, why_unread.unwrap_or(note));
    };
    let meaning = match (setting.spelt(), cut_to) {
        (meaning, _) if meaning == text => meaning,
        // One digit reads the same in either base.
        (meaning, None) if text.len() == 1 => format!("{text} ({meaning})"),
        (meaning, None) => format!("{text} (hexadecimal for {meaning})"),
        (meaning, Some(digits)) => format!("{text} (read as hexadecimal {digits}: {meaning})"),
    };
    let evidence = match why_unread {
        Some(note) => Evidence::reasoned(Ignored, note),
        None => within_range(&setting, judge(&setting, collector)),
    };
    (meaning, evidence)
}

/// Why the runtime never looks at this variable.
fn why_unread(variable: &str, definition: &Definition, collector: &Collector) -> Option<String> {
    let [modern, legacy] =
        ["DOTNET_", "COMPlus_"].map(|prefix| format!("{prefix}{}", definition.name));
    let variables = &collector.record.environment.gc_variables;
    let chosen = variables::chosen(definition, variables, collector.major);
    Some(if variable != modern && variable != legacy {
        format!("the runtime reads it only when spelt exactly {legacy} or {modern}")
    } else if definition.name == LATENCY_MODE {
        "only code can set the latency mode; use --gc latencymode=…".into()
    } else if variable == modern
        && collector
            .major
            .is_some_and(|major| major < DOTNET_PREFIX_SINCE)
    {
        format!("before .NET {DOTNET_PREFIX_SINCE} it must be spelt {legacy}")
    } else if variable == legacy && chosen.is_some_and(|(_, text)| *text != variables[variable]) {
        format!("{modern} outranks it")
    } else {
        return None;
    })
}

/// The runtime lists a value out of range as it was given, and then clamps or drops it.
fn within_range(setting: &Setting, evidence: Evidence) -> Evidence {
    let kind = &setting.definition.kind;
    if kind.allows(setting.value()) {
        evidence
    } else if setting.value() == 0 {
        Evidence::reasoned(Unverifiable, "0 leaves the runtime's default")
    } else if evidence.observed || evidence.verdict == Ignored {
        evidence
    } else {
        let note = format!(
            "the runtime may have clamped or dropped it: it takes {}",
            kind.describe()
        );
        Evidence::reasoned(Unverifiable, note)
    }
}
