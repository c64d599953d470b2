//! A document as plain text.

use crate::document::{Block, Document, Table};

const WIDTH: usize = 100;

impl Document {
    pub fn to_text(&self) -> String {
        let mut lines = wrapped("", &self.title);
        lines.extend(wrapped("", &self.answer));
        for block in &self.blocks {
            let (gap, more) = match block {
                Block::Warnings(warnings) => (
                    true,
                    warnings
                        .iter()
                        .flat_map(|text| wrapped("WARNING: ", text))
                        .collect(),
                ),
                Block::Facts(facts) => (true, fact_lines(facts)),
                Block::Table(table) => (true, table_lines(table)),
                Block::Note(note) => (false, wrapped("", note)),
                Block::Code { caption, lines } => (
                    true,
                    [
                        wrapped("", caption),
                        lines
                            .iter()
                            .map(|line| format!("  {}", printable(line)))
                            .collect(),
                    ]
                    .concat(),
                ),
                Block::Charts(_) => continue,
                Block::Section(section) => {
                    (true, section.to_text().lines().map(String::from).collect())
                }
            };
            lines.extend(gap.then(String::new));
            lines.extend(more);
        }
        lines.join("\n") + "\n"
    }
}

/// Keeps a name from a record on its line, and out of the terminal's control.
pub(crate) fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// Breaks `text` at spaces, and indents its later lines as far as `label` reaches.
fn wrapped(label: &str, text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = printable(label);
    for word in printable(text).split_whitespace() {
        if width(&line) > width(label) && width(&line) + width(word) > WIDTH {
            lines.push(line.trim_end().to_owned());
            line = " ".repeat(width(label));
        }
        line.extend([word, " "]);
    }
    lines.push(line.trim_end().to_owned());
    lines
}

fn fact_lines(facts: &[(String, String)]) -> Vec<String> {
    let indent = facts
        .iter()
        .map(|(label, _)| width(label))
        .max()
        .unwrap_or(0)
        + 2;
    facts
        .iter()
        .flat_map(|(label, value)| {
            wrapped(
                &format!("{label}{}", " ".repeat(indent - width(label))),
                value,
            )
        })
        .collect()
}

fn table_lines(table: &Table) -> Vec<String> {
    let rows = || std::iter::once(&table.header).chain(&table.rows);
    let widths: Vec<usize> = (0..table.header.len())
        .map(|column| rows().map(|row| width(&row[column])).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .enumerate()
            .map(|(column, (cell, widest))| {
                let padding = " ".repeat(widest - width(cell));
                if column < table.word_columns {
                    printable(cell) + &padding
                } else {
                    padding + &printable(cell)
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows().map(line).collect()
}
