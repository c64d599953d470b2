//! The part of a page that explores one snapshot: what retains what, and the types. It reads without its script.

use std::cmp::Reverse;

use gctest_report::Block;
use gctest_report::units::{bytes, count, percent};
use maud::{Markup, PreEscaped, html};

use crate::census::{Branch, Census, TypeTotal};
use crate::names;

/// The page stays small for any heap.
const MOST_TYPES: usize = 1000;
const LONGEST_TEXT: usize = 400;
/// A branch starts open if it retains one part in so many of the heap.
const OPEN_PARTS: u64 = 10;

fn cut(text: &str) -> String {
    gctest_report::shortened(text, LONGEST_TEXT)
}

pub fn of(census: &Census) -> Block {
    let mut types: Vec<_> = census.types.iter().collect();
    types.sort_by_key(|total| (total.paths.is_empty(), Reverse(total.retained_bytes)));
    types.truncate(MOST_TYPES);
    types.sort_by_key(|total| Reverse(total.bytes));
    let markup = html! {
        style { (PreEscaped(include_str!("explorer.css"))) }
        h2 { "What retains what" }
        p.note { "Each line would be freed if the line above it were. Parts below 0.1% of the heap are left out." }
        div.retainers { (branches(&census.branches, census.bytes)) }
        h2 { "Types" }
        p.note {
            "Retained is what would be freed with the objects. Open a type for the shortest paths to most of its bytes."
            @if census.types.len() > types.len() {
                " These are the " (count(types.len() as u64)) " largest of " (count(census.types.len() as u64)) " types; --json lists all."
            }
        }
        p.controls #type-controls hidden {
            label { "Filter " input #type-filter type="search" placeholder="a part of a name"; }
            span #type-count aria-live="polite" {}
            button #all-types type="button" { "Show all" }
        }
        div.scrolls tabindex="0" { table #types {
            thead { tr { th.words scope="col" { "type" } @for name in ["objects", "size", "retained"] { th scope="col" { (name) } } } }
            tbody { @for total in types { (row(total)) } }
        } }
        script type="module" { (PreEscaped(include_str!("explorer.js"))) }
    };
    Block::Widget(markup.into_string())
}

/// `list` starts with a branch, and holds its siblings and all that is below them.
fn branches(list: &[Branch], heap_bytes: u64) -> Markup {
    let depth = list.first().map_or(0, |first| first.depth);
    html! {
        @for family in list.chunk_by(|_, next| next.depth > depth) {
            @let share = family[0].retained_bytes as f64 / heap_bytes as f64;
            @let line = html! {
                span.size { (bytes(family[0].retained_bytes)) }
                span.bar role="img" aria-label=(percent(share)) { span style={ "width:" (percent(share)) } {} }
                span {
                    @if let Some(holder) = &family[0].held_by { span.held-by { (cut(holder)) ": " } }
                    (family[0].type_name)
                    @if family[0].objects > 1 { " × " (count(family[0].objects)) }
                }
            };
            @if family.len() == 1 {
                div.leaf { (line) }
            } @else {
                details open[family[0].retained_bytes * OPEN_PARTS >= heap_bytes] {
                    summary { (line) }
                    (branches(&family[1..], heap_bytes))
                }
            }
        }
    }
}

fn row(total: &TypeTotal) -> Markup {
    html! {
        tr {
            td.words { details {
                summary { (names::short(&total.name)) }
                p.note { (cut(&total.name)) }
                @for share in &total.paths {
                    p { (cut(&share.path.to_string())) span.note { " × " (count(share.objects)) ", " (bytes(share.bytes)) } }
                }
            } }
            td data-value=(total.objects) { (count(total.objects)) }
            @for size in [total.bytes, total.retained_bytes] { td data-value=(size) { (bytes(size)) } }
        }
    }
}
