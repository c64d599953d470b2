//! A document as one page that needs no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::svg;
use crate::document::{Block, Document, Table, Tone};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

impl Document {
    pub fn to_html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    // Or the browser asks the server for one.
                    link rel="icon" href="data:,";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body { main {
                    header { h1 { (self.answer) } p.subject { (self.title) } }
                    @for each in &self.blocks { (block(each)) }
                } }
            }
        };
        // A page may be printed to a terminal too.
        let lines: Vec<_> = page.into_string().lines().map(crate::printable).collect();
        lines.join("\n")
    }
}

fn block(content: &Block) -> Markup {
    html! {
        @match content {
            Block::Warnings(warnings) => ul.warnings { @for warning in warnings { li { strong { "Warning: " } (warning) } } },
            Block::Facts(facts) => dl { @for (label, value) in facts { dt { (label) } dd { (value) } } },
            Block::Table(content) => (table(content)),
            Block::Note(note) => p.note { (note) },
            Block::Code { caption, lines } => { p { (caption) } pre tabindex="0" { (lines.join("\n")) } },
            Block::Charts(charts) => div.charts { @for (chart, reading) in charts { (svg::figure(chart, reading)) } },
            Block::Section(document) => section {
                header { h2 { (document.answer) } p.subject { (document.title) } }
                @for each in &document.blocks { (block(each)) }
            },
        }
    }
}

fn table(table: &Table) -> Markup {
    let class = |column: usize, tone| match tone {
        Tone::Bad => Some("bad"),
        Tone::Good => Some("good"),
        Tone::Plain => (column < table.word_columns).then_some("words"),
    };
    html! {
        div.scrolls tabindex="0" { table {
            thead { tr { @for (column, name) in table.header.iter().enumerate() { th scope="col" class=[class(column, Tone::Plain)] { (name) } } } }
            tbody { @for row in &table.rows {
                tr { @for (column, cell) in row.iter().enumerate() { td class=[class(column, cell.tone)] { (cell.text) } } }
            } }
        } }
    }
}
