//! Fits text without seeing the font, by widths that bound those of DejaVu Sans, a wide face.

use gctest_report::parts_a_figure;

/// The width of `text` in a font of size 1.
pub fn width(text: &str) -> f32 {
    text.chars().map(advance).sum()
}

fn advance(letter: char) -> f32 {
    match letter {
        'i' | 'j' | 'l' | 'I' | 'J' | '\'' => 0.30,
        ' ' | '.' | ',' | ':' | ';' | '/' | '·' => 0.34,
        'f' | 'r' | 't' | '(' | ')' | '-' | '!' | '‹' | '›' => 0.42,
        's' | 'c' | 'z' | '"' | '_' => 0.55,
        'm' | 'M' | 'W' | '%' | '@' => 1.0,
        'w' | '+' | '<' | '=' | '>' | '#' | '^' | '~' | '±' | '×' | '−' => 0.84,
        'A'..='Z' | '&' => 0.79,
        ' '..='~' | 'µ' => 0.64,
        _ => 1.05,
    }
}

/// `text`, or as much of it as fits in `room` with an ellipsis.
pub fn shortened(text: &str, room: f32) -> String {
    if width(text) <= room {
        return text.into();
    }
    format!("{}…", &text[..fitting_bytes(text, room - advance('…'))])
}

/// Breaks `text` into lines of at most `room`: at a space, else after a slash, else anywhere.
pub fn wrapped(text: &str, room: f32) -> Vec<String> {
    wrapped_in(text, |_| room)
}

/// As [`wrapped`], where each line has its own room.
pub fn wrapped_in(text: &str, room: impl Fn(usize) -> f32) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut rest = paragraph.trim();
        while !rest.is_empty() {
            let most = fitting_bytes(rest, room(lines.len())).max(rest.ceil_char_boundary(1));
            let is_gap = |&at: &usize| rest[at..].starts_with(' ') && !parts_a_figure(rest, at);
            let end = if most == rest.len() {
                most
            } else {
                let slash = || Some(rest[..most].rfind('/')? + 1);
                let mut places = (1..=most).filter(|&at| rest.is_char_boundary(at));
                places.rfind(is_gap).or_else(slash).unwrap_or(most)
            };
            lines.push(rest[..end].trim_end().into());
            rest = rest[end..].trim_start();
        }
    }
    lines
}

fn fitting_bytes(text: &str, room: f32) -> usize {
    let mut used = 0.0;
    text.char_indices()
        .find(|&(_, letter)| {
            used += advance(letter);
            used > room
        })
        .map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_break_at_spaces_and_paths_after_slashes() {
        assert_eq!(wrapped("one two three", 5.0), ["one two", "three"]);
        assert_eq!(wrapped("table/alloc_free", 6.0), ["table/", "alloc_free"]);
        assert_eq!(wrapped("took 17.9 ms", 5.0), ["took", "17.9 ms"]);
    }

    proptest! {
        #[test]
        fn text_fits_and_wrapping_loses_none(text in "[a-zW /é語\n]{0,120}", room in 1.1f32..30.0) {
            let lines = wrapped(&text, room);
            prop_assert!(lines.iter().all(|line| width(line) <= room));
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace([' ', '\n'], ""));
            prop_assert!(width(&shortened(&text, room)) <= room + 1e-4);
        }
    }
}
