//! Values as people type them. All but a file name and a list of CPUs are whole numbers underneath, as for the runtime.

use std::ops::RangeInclusive;

use gctest_analysis::units::{SIZE_UNITS, parse_bytes};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Switch,
    Size(RangeInclusive<u64>),
    Percent(RangeInclusive<u64>),
    Number(RangeInclusive<u64>),
    /// Names for 0, 1, 2 and so on.
    Choice(&'static [&'static str]),
    /// A library in the runtime's folder.
    FileName,
    /// Such as `0-3,6`.
    Cpus,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Number(u64),
    Text(String),
}

impl Kind {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::FileName | Self::Cpus)
    }

    pub fn parse(&self, typed: &str) -> Option<Value> {
        let text = typed.trim().to_ascii_lowercase();
        let value = match self {
            Self::Switch => match text.as_str() {
                "on" | "true" | "yes" | "1" => 1,
                "off" | "false" | "no" | "0" => 0,
                _ => return None,
            },
            Self::Size(_) => whole(&text).or_else(|| parse_bytes(&text))?,
            Self::Percent(_) => whole(text.strip_suffix('%').unwrap_or(&text).trim_end())?,
            Self::Number(_) => whole(&text)?,
            Self::Choice(names) => {
                let named = names
                    .iter()
                    .position(|name| name.eq_ignore_ascii_case(&text.replace(['-', '_'], "")));
                named
                    .map(|position| position as u64)
                    .or_else(|| whole(&text))?
            }
            Self::FileName => return file_name(typed.trim()).map(Value::Text),
            Self::Cpus => return cpus(&text).map(Value::Text),
        };
        self.allows(value).then_some(Value::Number(value))
    }

    pub fn allows(&self, value: u64) -> bool {
        match self {
            Self::Switch => value <= 1,
            Self::Size(range) | Self::Percent(range) | Self::Number(range) => {
                range.contains(&value)
            }
            Self::Choice(names) => value < names.len() as u64,
            Self::FileName | Self::Cpus => true,
        }
    }

    /// Exact, so that [`Kind::parse`] gives the value back.
    pub fn spell(&self, value: u64) -> String {
        match self {
            Self::Switch => if value == 0 { "off" } else { "on" }.into(),
            Self::Size(_) => match SIZE_UNITS
                .iter()
                .find(|(_, size)| value >= *size && value.is_multiple_of(*size))
            {
                Some((unit, size)) => format!("{}{unit}", value / size),
                None => value.to_string(),
            },
            Self::Percent(_) => format!("{value}%"),
            Self::Choice(names) if self.allows(value) => names[value as usize].into(),
            _ => value.to_string(),
        }
    }

    /// What is accepted, for help and for errors.
    pub fn describe(&self) -> String {
        let between = |range: &RangeInclusive<u64>| {
            format!(
                "from {} to {}",
                self.spell(*range.start()),
                self.spell(*range.end())
            )
        };
        match self {
            Self::Switch => "on or off".into(),
            Self::Size(range) => format!("a size {}", between(range)),
            Self::Percent(range) => format!("a percentage {}", between(range)),
            Self::Number(range) => format!("a whole number {}", between(range)),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::FileName => "a file name, such as libclrgc.so".into(),
            Self::Cpus => "CPU numbers and ranges, such as 0-3+6".into(),
        }
    }
}

/// Decimal, or hexadecimal after `0x`.
fn whole(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Only characters that need no quoting in a shell or in JSON.
fn file_name(text: &str) -> Option<String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    (!text.is_empty() && text.chars().all(plain)).then(|| text.into())
}

/// In the runtime's spelling. A plus may stand for its comma, which in a sweep starts the next value.
fn cpus(text: &str) -> Option<String> {
    let spell = |range: RangeInclusive<u16>| match range.into_inner() {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let parts: Vec<_> = cpu_ranges(text)?.into_iter().map(spell).collect();
    Some(parts.join(","))
}

/// Reads a list such as `0-3,6`, as both the runtime and the kernel write one.
pub(crate) fn cpu_ranges(text: &str) -> Option<Vec<RangeInclusive<u16>>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
        (!range.is_empty()).then_some(range)
    };
    text.split([',', '+']).map(range).collect()
}
