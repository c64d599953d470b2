//! A document as short GitHub Markdown: the answer and its first table, with the rest folded away.

use itertools::Itertools;

use crate::document::{Block, Document, Table, Tone};
use crate::sentences::printable;

/// The most items of a list, and rows or columns of a table. A comment on GitHub has a limited length.
const MOST: usize = 25;

impl Document {
    pub fn to_markdown(&self) -> String {
        let mut parts = vec![
            format!("### {}", escaped(&self.answer)),
            escaped(&self.title),
        ];
        let end_of_lead = self
            .blocks
            .iter()
            .enumerate()
            .find_map(|(at, block)| match block {
                Block::Heading(text) if text == crate::full::ALL_FIGURES => Some(at),
                Block::Table(_) => Some(at + 1),
                _ => None,
            });
        let (lead, rest) = self
            .blocks
            .split_at(end_of_lead.unwrap_or(self.blocks.len()));
        parts.extend(lead.iter().filter_map(block));
        let rest = Vec::from_iter(rest.iter().chain(&self.appendix).filter_map(block));
        if !rest.is_empty() {
            parts.push(format!(
                "<details><summary>Details</summary>\n\n{}\n\n</details>",
                rest.join("\n\n")
            ));
        }
        parts.join("\n\n") + "\n"
    }
}

fn block(content: &Block) -> Option<String> {
    Some(match content {
        Block::Heading(text) => format!("#### {}", escaped(text)),
        Block::Warnings(warnings) => {
            list(warnings, |text| format!("**Warning:** {}", escaped(text)))
        }
        Block::Facts(facts) => list(facts, |(label, value)| {
            format!("{}: {}", escaped(label), escaped(value))
        }),
        Block::Tiles(tiles) => {
            let (labels, cells): (Vec<_>, _) = tiles.iter().cloned().unzip();
            table(&Table::new(labels, [cells]).words(0))
        }
        Block::Finding(finding) => {
            // Without a backslash, Markdown joins the lines.
            let line = |line: &String| format!("\\\n{}", escaped(line));
            let details = String::from_iter(finding.details.iter().map(line));
            let [title, evidence, advice] =
                [&finding.title, &finding.evidence, &finding.advice].map(|text| escaped(text));
            format!("**{title}** {evidence}{details}\\\n*What to do:* {advice}")
        }
        Block::Table(content) => table(content),
        Block::Note(note) => escaped(note),
        Block::Mention([before, code, after]) => {
            let code = printable(code).replace('`', "'");
            format!("{} `{code}`{}", escaped(before), escaped(after))
        }
        Block::Folded(summary, blocks) => {
            let parts = Vec::from_iter(blocks.iter().filter_map(block));
            format!("{}:\n\n{}", escaped(summary), parts.join("\n\n"))
        }
        Block::Code { caption, lines } => {
            let lines = lines.iter().flat_map(|line| line.lines());
            let code = lines.map(printable).join("\n");
            // Only a fence at least as long could close it.
            let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            format!("{}\n\n{fence}\n{code}\n{fence}", escaped(caption))
        }
        Block::Section(section) => section.to_markdown().trim_end().into(),
        Block::Charts(_) | Block::Timeline(_) | Block::Flame(_) | Block::Widget(_) => return None,
    })
}

fn list<Item>(items: &[Item], text: impl Fn(&Item) -> String) -> String {
    let lines = items.iter().map(|item| format!("- {}", text(item)));
    lines.take(MOST).join("\n") + &omitted(items.len(), "lines")
}

fn table(table: &Table) -> String {
    let line = |cells: &mut dyn Iterator<Item = String>| {
        format!("| {} |", cells.take(MOST).collect::<Vec<_>>().join(" | "))
    };
    let rule = |column| match column < table.word_columns {
        true => ":--".to_owned(),
        false => "--:".to_owned(),
    };
    let mut lines = vec![
        line(&mut table.header.iter().map(|name| escaped(name))),
        line(&mut (0..table.header.len()).map(rule)),
    ];
    // Where rows must go, bad news stays.
    let mut rows: Vec<_> = table.rows.iter().collect();
    if rows.len() > MOST {
        rows.sort_by_key(|row| row.iter().all(|cell| cell.tone != Tone::Bad));
    }
    lines.extend(rows.iter().take(MOST).map(|row| {
        line(&mut row.iter().map(|cell| match cell.tone {
            Tone::Bad => format!("**{}**", escaped(&cell.text)),
            _ => escaped(&cell.text),
        }))
    }));
    lines.join("\n") + &omitted(rows.len(), "rows") + &omitted(table.header.len(), "columns")
}

fn omitted(count: usize, what: &str) -> String {
    match count.saturating_sub(MOST) {
        0 => String::new(),
        more => format!("\n\nThe HTML report has {more} more {what}."),
    }
}

/// `text` as it is, with no markup, link, mention or reference to an issue.
fn escaped(text: &str) -> String {
    let letters: Vec<char> = printable(text).trim().chars().collect();
    let mut out = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let (before, after) = (&letters[..at], letters.get(at + 1).copied().unwrap_or(' '));
        let marks_up = match letter {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' | '#' => true,
            '_' => !(before.last().is_some_and(|c| c.is_alphanumeric()) && after.is_alphanumeric()),
            // The start of a list or of a rule.
            '-' | '+' => at == 0 && matches!(after, ' ' | '-') && letters.len() > 1,
            '.' | ')' if after == ' ' => at > 0 && before.iter().all(char::is_ascii_digit),
            // A bare address.
            '.' => before.ends_with(&['w'; 3]),
            ':' => after == '/',
            _ => false,
        };
        match letter {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            _ if marks_up => out.extend(['\\', letter]),
            _ => out.push(letter),
        }
        // GitHub finds these after it has undone escapes, so an invisible joiner must split them.
        if matches!(letter, '@' | '#') {
            out += "&#8288;";
        }
    }
    out
}
