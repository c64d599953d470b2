//! The lines behind a finding, and those that allocate most.

use gctest_analysis::units::{bytes, count};
use gctest_explain::{Explanation, Finding, whole_percent};
use gctest_record::{Place, Record, Site, short_method, short_type};

use crate::document::{Document, Table};
use crate::shortened;

/// Past this, a line's text is cut.
const MOST_TEXT_CHARS: usize = 86;
/// A longer type loses its arguments.
const MOST_TYPE_CHARS: usize = 40;
/// A row of a table leaves out the call past this, so that it fits a terminal.
const MOST_DEED_CHARS: usize = 30;

/// `src/Api.cs:88  Api.Login`
fn place(place: &Place) -> String {
    let location = place.location().map(|location| location + "  ");
    location.unwrap_or_default() + &place.short_method()
}

/// For a table: `Api.cs:88  Login`, without the file's folder, or a class that the file is named after.
fn short_place(whole: &Place) -> String {
    let file = whole.file.as_ref().and_then(|file| file.rsplit('/').next());
    let short = Place {
        file: file.map(String::from),
        ..whole.clone()
    };
    match file.and_then(|file| file.split_once('.')) {
        Some((class, _)) => place(&short).replace(&format!("  {class}."), "  "),
        None => place(&short),
    }
}

fn made(site: &Site) -> Option<String> {
    site.type_name.as_deref().map(short_type).map(|name| {
        match (name.split_once('<'), name.rsplit_once('>')) {
            (Some((head, _)), Some((_, tail)))
                if name.len() > MOST_TYPE_CHARS && !head.is_empty() =>
            {
                format!("{head}<…>{tail}")
            }
            _ => name,
        }
    })
}

/// `byte[], in List<T>.Add`
fn deed(site: &Site) -> String {
    let called = site.called.as_deref().map(short_method);
    match (made(site), called) {
        (Some(made), Some(called)) => format!("{made}, in {called}"),
        (made, called) => made.or(called.map(String::from)).unwrap_or_default(),
    }
}

/// A finding's sites, each with its text and its callers. The later ones get only their nearest caller.
pub(super) fn lines(finding: &Finding) -> Vec<String> {
    let from = |caller| format!("         from {}", place(caller));
    let mut lines = Vec::from_iter(finding.introduction.clone());
    for (rank, site) in finding.sites.iter().enumerate() {
        let share = whole_percent(site.share);
        let line = format!("{share:>5}  {}  {}", place(&site.place), deed(site));
        lines.push(line.trim_end().into());
        let quoted = |text| format!("         | {}", shortened(text, MOST_TEXT_CHARS));
        lines.extend(site.text.as_deref().map(quoted));
        let callers = site
            .callers
            .iter()
            .take(if rank == 0 { usize::MAX } else { 1 });
        lines.extend(callers.map(from));
    }
    if let Some(common) = &finding.common_caller {
        lines.push("Most of it comes through one method:".into());
        lines.push(format!(
            "{:>5}  {}",
            whole_percent(common.share),
            place(&common.place)
        ));
        lines.extend(common.callers.iter().map(from));
    }
    lines
}

/// Where the bytes come from, if there is no finding. Beside one, the innocent would look guilty.
pub(super) fn add_allocating(document: &mut Document, record: &Record, explanation: &Explanation) {
    let is_clean = explanation.findings.is_empty();
    if is_clean {
        document.table(allocating(record, &explanation.sites, usize::MAX));
    }
    let label = if is_clean {
        "to save"
    } else {
        "apart from that"
    };
    let advice = explanation
        .sites_advice
        .iter()
        .map(|text| (label.into(), text.clone()));
    document.facts(advice.collect());
    if !explanation.site_notes.is_empty() {
        document.facts(vec![("sites".into(), explanation.site_notes.join(" "))]);
    }
}

/// Up to `most` of the sites that allocate most; or without any, of the types.
pub(crate) fn allocating(record: &Record, sites: &[Site], most: usize) -> Table {
    let is_sampled = match sites.first() {
        Some(site) => site.sampled.samples > 0,
        None => return allocating_types(record, most),
    };
    let rows = sites.iter().take(most).map(|site| {
        let amount = match is_sampled {
            true => bytes(site.sampled.allocated_bytes),
            false => count(site.sampled.triggered),
        };
        let deed = deed(site);
        vec![
            short_place(&site.place),
            made(site)
                .filter(|_| deed.len() > MOST_DEED_CHARS)
                .unwrap_or(deed),
            amount,
            whole_percent(site.share),
        ]
    });
    let header = match is_sampled {
        true => ["where the bytes come from", "type", "allocated", "share"],
        false => [
            "where an allocation set off a collection",
            "in",
            "times",
            "share",
        ],
    };
    Table::new(header, rows).words(2)
}

/// The types that allocated most, up to `most` for each heap.
fn allocating_types(record: &Record, most: usize) -> Table {
    let rows = [(false, "small"), (true, "large")]
        .into_iter()
        .flat_map(|(large, size)| {
            let types = record
                .allocations
                .iter()
                .filter(move |each| each.large == large);
            types.take(most).map(move |each| {
                let share = format!("{}%", each.percent);
                vec![each.name.clone(), size.into(), bytes(each.bytes), share]
            })
        });
    let headings = [
        "type",
        "objects",
        "allocated, by sampling",
        "share of those",
    ];
    Table::new(headings, rows).words(2)
}
