//! Text that every format shows: what is safe to print, and where its sentences end.

/// `text` with a space for each character that could end its line, reorder it or command a terminal.
pub fn printable(text: &str) -> String {
    let moves_text = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let not_in_xml = |c| matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(
        |c: char| c.is_control() || moves_text(c) || not_in_xml(c),
        " ",
    )
}

/// `text`, or its first `most` characters and an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Whether the space at `at` stands between a number and its unit, where no line may break.
pub fn parts_a_figure(text: &str, at: usize) -> bool {
    const UNITS: [&str; 8] = ["ns", "µs", "ms", "s", "B", "KiB", "MiB", "GiB"];
    let word = text[at + 1..]
        .split(|letter: char| !letter.is_alphabetic())
        .next();
    text[..at].ends_with(|last: char| last.is_ascii_digit())
        && word.is_some_and(|word| UNITS.contains(&word))
}
