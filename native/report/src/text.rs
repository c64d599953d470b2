//! A document as plain text.

use textwrap::core::display_width as width;
use textwrap::{Options, WordSplitter};

use crate::document::{Block, Cell, Document, Table};
use crate::sentences::{parts_a_figure, printable};

/// A space at which no line breaks.
const GLUE: char = '\u{a0}';
const WIDTH: usize = 100;
/// A table that is wider goes on below itself.
const TABLE_WIDTH: usize = 130;

impl Document {
    pub fn to_text(&self) -> String {
        let mut lines = wrapped("", &self.title);
        lines.extend(wrapped("", &self.answer));
        for block in &self.blocks {
            if let Some(more) = block_lines(block) {
                let follows_on = matches!(block, Block::Note(_) | Block::Folded(..));
                lines.extend((!follows_on).then(String::new));
                lines.extend(more);
            }
        }
        lines.join("\n") + "\n"
    }
}

/// `None` for what plain text leaves out.
fn block_lines(block: &Block) -> Option<Vec<String>> {
    let indented = |line: &String| format!("  {}", printable(line));
    Some(match block {
        Block::Warnings(warnings) => warnings
            .iter()
            .flat_map(|text| wrapped("WARNING: ", text))
            .collect(),
        Block::Facts(facts) => fact_lines(facts),
        Block::Table(table) => table_lines(table),
        Block::Note(note) => wrapped("", note),
        Block::Mention([before, code, after]) => wrapped("", &format!("{before} {code}{after}")),
        Block::Folded(summary, _) => wrapped("", &format!("{summary}: add -v.")),
        Block::Code { caption, lines } => {
            [wrapped("", caption), lines.iter().map(indented).collect()].concat()
        }
        Block::Finding(finding) => {
            let detail = |line: &String| match line.starts_with(' ') {
                // An indented line is laid out already.
                true => vec![indented(line)],
                false => wrapped("  ", line),
            };
            let parts = [
                wrapped("", &finding.title),
                wrapped("  ", &finding.evidence),
                finding.details.iter().flat_map(detail).collect(),
                wrapped("  What to do: ", &finding.advice),
            ];
            parts.concat()
        }
        Block::Section(section) => section.to_text().lines().map(String::from).collect(),
        Block::Heading(_) | Block::Tiles(_) | Block::Widget(_) => return None,
        #[cfg(feature = "files")]
        Block::Charts(_) | Block::Timeline(_) | Block::Flame(_) => return None,
    })
}

/// Breaks `text` at spaces, and indents its later lines as far as `label` reaches.
fn wrapped(label: &str, text: &str) -> Vec<String> {
    let (label, indent) = (printable(label), " ".repeat(width(label)));
    // A path or an option must stay whole, to be copied.
    let options = Options::new(WIDTH)
        .initial_indent(&label)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    let text = glued(&printable(text));
    textwrap::wrap(&text, options)
        .iter()
        .map(|line| line.replace(GLUE, " "))
        .collect()
}

/// Keeps each number on the line of its unit.
fn glued(text: &str) -> String {
    let glue = |(at, letter)| match letter {
        ' ' if parts_a_figure(text, at) => GLUE,
        _ => letter,
    };
    text.char_indices().map(glue).collect()
}

fn fact_lines(facts: &[(String, String)]) -> Vec<String> {
    let indent = widest(facts.iter().map(|(label, _)| label)) + 2;
    let lines = |(label, value): &(String, String)| {
        wrapped(&(label.clone() + &" ".repeat(indent - width(label))), value)
    };
    facts.iter().flat_map(lines).collect()
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| width(text)).max().unwrap_or(0)
}

fn table_lines(table: &Table) -> Vec<String> {
    let header = table.header.iter().map(|name| printable(name)).collect();
    let cells = |row: &Vec<Cell>| row.iter().map(|cell| printable(&cell.text)).collect();
    let rows: Vec<Vec<String>> = [header]
        .into_iter()
        .chain(table.rows.iter().map(cells))
        .collect();
    let widths: Vec<usize> = (0..table.header.len())
        .map(|column| widest(rows.iter().map(|row| &row[column])))
        .collect();
    let line = |row: &Vec<String>, columns: &[usize]| {
        let cells = columns.iter().map(|&column| {
            let cell = &row[column];
            let padding = " ".repeat(widths[column] - width(cell));
            if column < table.word_columns {
                format!("{cell}{padding}")
            } else {
                padding + cell
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    // Each part repeats the first column.
    let mut parts = vec![vec![0]];
    for column in 1..widths.len() {
        let part = parts.last_mut().expect("it starts with one");
        let used: usize = part.iter().map(|&column| widths[column] + 2).sum();
        if part.len() > table.word_columns.max(5) && used + widths[column] > TABLE_WIDTH {
            parts.push(vec![0, column]);
        } else {
            part.push(column);
        }
    }
    let part_lines = |part: &Vec<usize>| rows.iter().map(|row| line(row, part)).collect();
    let parts: Vec<Vec<String>> = parts.iter().map(part_lines).collect();
    parts.join(&String::new())
}
