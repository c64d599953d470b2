//! Values as people type them. Every value is a whole number underneath, as it is for the runtime.

use std::ops::RangeInclusive;

/// Largest first within each system, so that the first exact one is the shortest spelling.
const SIZE_UNITS: [(&str, u64); 8] = [
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("TB", 1_000_000_000_000),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1_000),
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Switch,
    Size(RangeInclusive<u64>),
    Percent(RangeInclusive<u64>),
    Number(RangeInclusive<u64>),
    /// Names for 0, 1, 2 and so on.
    Choice(&'static [&'static str]),
}

impl Kind {
    pub fn parse(&self, text: &str) -> Option<u64> {
        let text = text.trim().to_ascii_lowercase();
        let value = match self {
            Self::Switch => match text.as_str() {
                "on" | "true" | "yes" | "1" => 1,
                "off" | "false" | "no" | "0" => 0,
                _ => return None,
            },
            Self::Size(_) => whole(&text).or_else(|| size(&text))?,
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
        };
        self.allows(value).then_some(value)
    }

    pub fn allows(&self, value: u64) -> bool {
        match self {
            Self::Switch => value <= 1,
            Self::Size(range) | Self::Percent(range) | Self::Number(range) => {
                range.contains(&value)
            }
            Self::Choice(names) => value < names.len() as u64,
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
            Self::Number(_) | Self::Choice(_) => value.to_string(),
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

/// A number and a unit. A bare `k`, `m` or `g` is binary, as it is for Java and Docker.
fn size(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let named = |name: &str| {
        SIZE_UNITS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, size)| size)
    };
    let size = if unit == "b" {
        1
    } else {
        named(unit).or_else(|| named(&format!("{unit}ib")))?
    };
    let number: f64 = number.trim_end().parse().ok()?;
    (number >= 0.0).then(|| (number * size as f64).round() as u64)
}
