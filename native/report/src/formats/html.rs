//! A document as one page that needs no network, and shows every answer without its script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::flame::flame;
use super::svg;
use crate::chart::timeline::Timeline;
use crate::document::{Block, Document, Finding, Table, Tone};
use crate::sentences::printable;

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// With more columns, a table does not fit a phone.
const MOST_NARROW_COLUMNS: usize = 3;
/// Of a longer answer, only the first sentence is the heading.
const LONGEST_HEADING: usize = 140;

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
                body {
                    main #top {
                        (content(self, 1))
                        @if !self.glossary.is_empty() { footer { h2 { "What the words mean" } (facts(&self.glossary)) } }
                    }
                    @if let Some(script) = self.script() { script type="module" { (PreEscaped(script)) } }
                }
            }
        };
        // A page may be printed to a terminal too.
        let lines: Vec<_> = page.into_string().lines().map(printable).collect();
        lines.join("\n")
    }

    fn has(&self, wanted: fn(&Block) -> bool) -> bool {
        self.blocks.iter().any(wanted) || self.sections().any(|section| section.has(wanted))
    }

    fn script(&self) -> Option<String> {
        let needed = [
            self.has(|block| matches!(block, Block::Timeline(_)))
                .then_some(include_str!("timeline.js")),
            self.has(|block| matches!(block, Block::Flame(_)))
                .then_some(include_str!("flame.js")),
        ];
        let own = String::from_iter(needed.into_iter().flatten());
        (!own.is_empty()).then(|| include_str!("page.js").to_owned() + &own)
    }
}

fn content(document: &Document, level: u8) -> Markup {
    let anchor = |number: usize| format!("part-{}", number + 1);
    // Of a long answer, the first sentence is the heading. None has an abbreviation.
    let answer = match document.answer.find(". ") {
        Some(end) if document.answer.len() > LONGEST_HEADING => &document.answer[..=end],
        _ => &document.answer,
    };
    let rest = document.answer[answer.len()..].trim_start();
    html! {
        header {
            p.subject { (document.title) }
            @if level == 1 { h1.answer { (prose(answer)) } } @else { h2.answer { (prose(answer)) } }
            @if !rest.is_empty() { p { (prose(rest)) } }
            @if let Some(about) = &document.about { p.about { (about) } }
        }
        @if document.sections().next().is_some() {
            nav aria-label="Overview" { ul { @for (number, section) in document.sections().enumerate() { li {
                a href={ "#" (anchor(number)) } { (section.title) }
                @if let Some(about) = &section.about { p.note { (about) } }
                p { (prose(&section.answer)) }
            } } } }
        }
        @for each in document.blocks.iter().chain(&document.appendix) { (block(each, level + 1)) }
        @for (number, part) in document.sections().enumerate() {
            section #(anchor(number)) { (content(part, 2)) p.back { a href="#top" { "Back to the overview" } } }
        }
    }
}

/// Sets what is between backticks as code. One inside a word, as in ``List`1``, opens nothing.
fn prose(mut text: &str) -> Markup {
    let mut parts = Vec::new();
    let opens = |text: &str, at: usize| at == 0 || text[..at].ends_with([' ', '(']);
    while let Some((at, _)) = text.match_indices('`').find(|&(at, _)| opens(text, at))
        && let Some((code, rest)) = text[at + 1..].split_once('`')
    {
        parts.push((&text[..at], code));
        text = rest;
    }
    html! { @for (plain, code) in parts { (plain) code { (code) } } (text) }
}

fn heading(text: &str, level: u8) -> Markup {
    html! { @if level == 2 { h2 { (text) } } @else { h3 { (text) } } }
}

fn block(content: &Block, level: u8) -> Markup {
    html! {
        @match content {
            Block::Heading(text) => (heading(text, level)),
            Block::Warnings(warnings) => ul.warnings { @for warning in warnings { li { strong { "Warning: " } (prose(warning)) } } },
            Block::Tiles(tiles) => dl.tiles { @for (label, cell) in tiles { div { dt { (label) } dd class=[tone(cell.tone)] { (cell.text) } } } },
            Block::Finding(Finding { title, evidence, details, advice }) => div.finding {
                p { strong { (title) } }
                p { (prose(evidence)) }
                @for line in details {
                    // An indented line is laid out already, and wraps below its own start.
                    @let text = line.trim_start();
                    @match line.len() - text.len() {
                        0 => p { (line) },
                        indent => p.laid-out style={ "--indent: " (indent) "ch" } { (text) },
                    }
                }
                p { strong { "What to do: " } (prose(advice)) }
            },
            Block::Facts(content) => (facts(content)),
            Block::Table(content) => (table(content)),
            Block::Note(note) => p.note { (prose(note)) },
            Block::Mention([before, code, after]) => p { (before) " " code { (code) } (after) },
            Block::Folded(summary, blocks) => details { summary { (summary) } @for each in blocks { (block(each, level)) } },
            Block::Code { caption, lines } => { p { (prose(caption)) } pre { (lines.join("\n")) } },
            Block::Charts(figures) => div.charts { @for figure in figures { figure {
                (heading(&figure.chart.title, level))
                p.y-label { (figure.chart.y.label) }
                (svg::plot(figure))
                p.x-label { (figure.chart.x.label) }
                (svg::legend(figure))
                figcaption { (figure.reading) }
            } } },
            Block::Timeline(content) => (timeline(content, level)),
            Block::Flame(content) => (flame(content, heading("Flame graph", level))),
            Block::Widget(markup) => (PreEscaped(markup)),
            // These follow all other blocks.
            Block::Section(_) => {},
        }
    }
}

fn timeline(timeline: &Timeline, level: u8) -> Markup {
    html! {
        div data-timeline=(timeline.data) {
            (heading("Pause timeline", level))
            p.controls hidden {
                button type="button" { "Zoom in" }
                button type="button" { "Zoom out" }
                button type="button" { "Whole run" }
                button type="button" { "Earlier" }
                button type="button" { "Later" }
                span { "Showing " span.range {} ". Click or tap a pause to hold its facts; drag to zoom." }
            }
            div.lanes role="group" aria-label="Timeline. The arrow keys go from pause to pause." {
                @for (number, lane) in timeline.lanes.iter().enumerate() { figure {
                    figcaption { strong { (lane.chart.title) } @if lane.chart.series.len() > 1 || lane.chart.series[0].name != lane.chart.title { (svg::legend(lane)) } }
                    (svg::plot_with(lane, if number == 0 { &timeline.marks } else { &[] }))
                } }
            }
            p.x-label { "time into the run" }
            p.note { (timeline.reading) }
            (heading("The longest pauses", level))
            (table(&timeline.longest))
        }
    }
}

fn facts(facts: &[(String, String)]) -> Markup {
    html! { dl { @for (label, value) in facts { dt { (label) } dd { (prose(value)) } } } }
}

fn tone(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Bad => Some("bad"),
        Tone::Good => Some("good"),
        Tone::Plain => None,
    }
}

fn table(table: &Table) -> Markup {
    let words = |column: usize| (column < table.word_columns).then_some("words");
    html! {
        div.scrolls tabindex="0" { table.wide[table.header.len() > MOST_NARROW_COLUMNS] {
            thead { tr { @for (column, name) in table.header.iter().enumerate() { th scope="col" class=[words(column)] { (name) } } } }
            tbody { @for row in &table.rows {
                tr { @for (column, (cell, name)) in row.iter().zip(&table.header).enumerate() {
                    td class=[tone(cell.tone).or(words(column))] data-label=[(cell.text != "-").then_some(name)] { (cell.text) }
                } }
            } }
        } }
    }
}
