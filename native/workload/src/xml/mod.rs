//! From a profile file's bytes to unchecked [`Profile`]s.

mod number;
mod structure;

use std::collections::HashSet;

use serde::Deserialize;

use crate::error::quoted;
use crate::profile::lifetime_row_name;
use crate::{Profile, ProfileError, limits, nearest};

const ITEMS: [&str; 6] = [
    "total_size",
    "bucket_size",
    "los_threshold",
    "thread-mode",
    "thread-num",
    "iteration-times",
];
const ARRAYS: [&str; 2] = ["size_dist", "los_element_dist"];
const TABLES: [&str; 1] = ["lifetime"];

/// Any element. [`structure::normalise`] has already checked which may hold which.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "kebab-case")]
struct Element {
    #[serde(rename = "@name")]
    name: Option<String>,
    #[serde(rename = "@count")]
    count: Option<String>,
    #[serde(rename = "@purpose")]
    purpose: Option<String>,
    #[serde(rename = "$text")]
    text: String,
    profile: Vec<Element>,
    item: Vec<Element>,
    float_array: Vec<Element>,
    #[serde(rename = "float-array-2d")]
    float_array_2d: Vec<Element>,
    value: Vec<String>,
}

/// Each profile, with its stated purpose.
pub(crate) fn read(bytes: &[u8]) -> Result<Vec<(Profile, Option<String>)>, ProfileError> {
    if bytes.len() as u64 > limits::FILE_MIB << 20 {
        let problem = format!("a profile file may be at most {} MiB", limits::FILE_MIB);
        return Err(ProfileError::File(problem));
    }
    let text = gctest_files::text(bytes).map_err(|error| ProfileError::File(error.to_string()))?;
    let root: Element = quick_xml::de::from_str(&structure::normalise(&text)?)
        .map_err(|error| ProfileError::File(format!("not well-formed XML: {error}")))?;
    if root.profile.is_empty() {
        return Err(ProfileError::File(
            "the file holds no <profile> element".into(),
        ));
    }
    root.profile
        .into_iter()
        .map(|element| Ok((profile(&element)?, element.purpose)))
        .collect()
}

fn profile(element: &Element) -> Result<Profile, ProfileError> {
    let mut profile = Profile::default();
    if let Some(name) = element
        .name
        .as_deref()
        .map(str::trim)
        .filter(|name| !name.is_empty())
    {
        if name.chars().count() > limits::NAME_CHARS || name.contains(char::is_control) {
            return Err(ProfileError::File(format!(
                "the profile name {} must be one line of at most {} characters",
                quoted(name),
                limits::NAME_CHARS
            )));
        }
        profile.name = name.into();
    }
    let mut seen = HashSet::new();
    for (tag, children, known) in [
        ("item", &element.item, &ITEMS[..]),
        ("float-array", &element.float_array, &ARRAYS),
        ("float-array-2d", &element.float_array_2d, &TABLES),
    ] {
        for child in children {
            let field = field_name(child, known).map_err(|problem| profile.refuse(tag, problem))?;
            if !seen.insert(field) {
                return Err(profile.refuse(field, "is given twice; keep one".into()));
            }
            set_field(&mut profile, field, child)?;
        }
    }
    Ok(profile)
}

fn field_name(element: &Element, known: &[&'static str]) -> Result<&'static str, String> {
    let choices = known.join(", ");
    let Some(name) = element.name.as_deref().map(str::trim) else {
        return Err(format!("has no name attribute; use one of: {choices}"));
    };
    let closest = nearest(name, known.iter().copied()).unwrap_or_default();
    if closest.eq_ignore_ascii_case(name) {
        return Ok(closest);
    }
    Err(format!(
        "unknown name {}; did you mean \"{closest}\"? The names are: {choices}",
        quoted(name)
    ))
}

fn set_field(profile: &mut Profile, field: &str, element: &Element) -> Result<(), ProfileError> {
    let outcome = match field {
        "lifetime" => return set_lifetimes(profile, element),
        "size_dist" => shares(element)
            .and_then(exactly)
            .map(|shares| profile.size_shares = shares),
        "los_element_dist" => shares(element)
            .and_then(exactly)
            .map(|shares| profile.element_shares = shares),
        item => number::whole(&element.text).map(|value| set_item(profile, item, value)),
    };
    outcome.map_err(|problem| profile.refuse(field, problem))
}

fn set_item(profile: &mut Profile, item: &str, value: u32) {
    match item {
        _ if value == 0 => {} // 0 means the default.
        "total_size" => profile.total_mib = value,
        "bucket_size" => profile.bucket_mib = value,
        "los_threshold" => profile.large_array_kib = value,
        "thread-mode" => profile.single_thread = value == 1,
        "thread-num" => profile.threads = value,
        "iteration-times" => profile.iterations = value,
        _ => unreachable!("{item} is not in ITEMS"),
    }
}

fn set_lifetimes(profile: &mut Profile, table: &Element) -> Result<(), ProfileError> {
    let rows: [&Element; 7] = check_count(table, table.float_array.len())
        .and_then(|()| exactly(table.float_array.iter().collect()))
        .map_err(|problem| profile.refuse("lifetime", problem))?;
    for (index, row) in rows.into_iter().enumerate() {
        profile.lifetimes[index] =
            shares(row).map_err(|problem| profile.refuse(&lifetime_row_name(index), problem))?;
    }
    Ok(())
}

fn shares(array: &Element) -> Result<Vec<f32>, String> {
    check_count(array, array.value.len())?;
    let numbered = (1..).zip(&array.value);
    numbered
        .map(|(place, text)| {
            number::share(text).map_err(|problem| format!("value {place}: {problem}"))
        })
        .collect()
}

fn check_count(array: &Element, found: usize) -> Result<(), String> {
    match array.count.as_deref().map(number::whole) {
        Some(Err(problem)) => Err(format!("count: {problem}")),
        Some(Ok(count)) if count as usize != found => Err(format!(
            "count says {count}, but there are {found} entries; make them agree"
        )),
        _ => Ok(()),
    }
}

fn exactly<T, const N: usize>(entries: Vec<T>) -> Result<[T; N], String> {
    let found = entries.len();
    entries
        .try_into()
        .map_err(|_| format!("has {found} entries; give exactly {N}"))
}
