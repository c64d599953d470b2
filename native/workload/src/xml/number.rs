//! Numbers as people type them, read the same in every locale.

use std::str::FromStr;

use crate::error::quoted;

pub(super) fn share(text: &str) -> Result<f32, String> {
    let text = text.trim();
    if text.contains(',') {
        return Err(format!(
            "{} has a decimal comma; write a point, as in 0.25",
            quoted(text)
        ));
    }
    finite(text)
        .ok_or_else(|| format!("{} is not a number from 0 to 1, such as 0.25", quoted(text)))
}

pub(super) fn whole(text: &str) -> Result<u32, String> {
    let text = text.trim();
    let shown = quoted(text);
    // "1.000" is one in some countries and a thousand in others.
    let grouped = text
        .split_once('.')
        .is_some_and(|(_, tail)| tail.len() == 3 && tail.bytes().all(|byte| byte.is_ascii_digit()));
    if grouped || text.contains(',') {
        return Err(format!(
            "{shown} has a decimal comma or a thousands separator; write a whole number in digits only"
        ));
    }
    match finite::<f64>(text) {
        Some(value) if value < 0.0 => Err(format!(
            "{shown} is negative; use a whole number, 0 or more"
        )),
        Some(value) if value > f64::from(u32::MAX) => Err(format!(
            "{shown} is too large; use a whole number within the limits in docs/profiles.md"
        )),
        Some(value) if value.fract() == 0.0 => Ok(value as u32),
        _ => Err(format!("{shown} is not a whole number, such as 12")),
    }
}

fn finite<F: FromStr + Copy + Into<f64>>(text: &str) -> Option<F> {
    text.parse()
        .ok()
        .filter(|&value: &F| value.into().is_finite())
}
