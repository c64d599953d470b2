//! A page's table of allocation sites, and its flame graph.

use gctest_analysis::units::bytes;
use gctest_explain::whole_percent;
use gctest_record::{Measure, Site, Stacks, short_type};

use crate::chart::flame::Flame;
use crate::document::{Block, Document, Table};
use crate::views::NO_VALUE;

const MOST_SITES: usize = 15;
/// A site with less is listed only if none has more.
const LEAST_SHARE: f64 = 0.01;
const FIGURES: [&str; 4] = ["allocated", "of all bytes", "survived", "of all survivors"];

pub(super) fn add_sites(document: &mut Document, stacks: &Stacks) {
    let Some(flame) = Flame::new(stacks) else {
        return;
    };
    let (total, mut sites) = (stacks.total(), stacks.sites(Measure::Allocated));
    let measures = || flame.measures.iter().map(|(measure, _)| *measure);
    // A line that makes little can make most of what survives.
    let weight = |site: &Site| {
        measures()
            .map(|by| by.share(&site.sampled, &total))
            .fold(0.0, f64::max)
    };
    sites.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let all = sites.len();
    let notable = sites.partition_point(|site| weight(site) >= LEAST_SHARE);
    sites.truncate(if notable == 0 { all } else { notable }.min(MOST_SITES));
    let has_lines = sites.iter().any(|site| site.place.location().is_some());
    let row = |site: &Site| {
        let mut cells = vec![site.place.short_method()];
        cells.extend(has_lines.then(|| site.place.location().unwrap_or(NO_VALUE.into())));
        cells.push(
            site.type_name
                .as_deref()
                .map_or(NO_VALUE.into(), short_type),
        );
        for by in measures() {
            cells.extend([
                // Few followed samples can stand for more survivors than a site had bytes.
                bytes(by.of(&site.sampled).min(site.sampled.allocated_bytes)),
                whole_percent(by.share(&site.sampled, &total)),
            ]);
        }
        cells
    };
    let mut header = vec!["method"];
    header.extend(has_lines.then_some("line"));
    header.push("type");
    let word_columns = header.len();
    header.extend(&FIGURES[..2 * flame.measures.len()]);

    document.heading("Allocation sites");
    document.table(Table::new(header, sites.iter().map(row)).words(word_columns));
    let mut note = String::from("Bytes are estimated from a sample for about every 100 KB. ");
    note += match stacks.followed_collections {
        0 => "This recording does not show what survived.",
        _ => {
            "A survivor is a small object that outlived its first collection. Sites are ranked by their larger share."
        }
    };
    if all > sites.len() {
        note += &format!(" These are the first {} of {all}.", sites.len());
    }
    document.note(note);
    document.blocks.push(Block::Flame(flame));
}
