/// The known name closest in spelling to `typed`, for "did you mean" messages.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    known
        .into_iter()
        .min_by_key(|name| strsim::levenshtein(&typed, &name.to_lowercase()))
}
