/// Why a profile was refused. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ProfileError {
    /// The file as a whole.
    #[error("{0}")]
    File(String),
    #[error("line {line}: {problem}")]
    Syntax { line: usize, problem: String },
    /// One item or array, by its name in the file.
    #[error("profile \"{profile}\": {field}: {problem}")]
    Field {
        profile: String,
        field: String,
        problem: String,
    },
}

/// Users' text as a message quotes it: short, and with no control characters.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 40;
    let mut shown: String = text.chars().take(SHOWN_CHARS).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    format!("{shown:?}")
}
