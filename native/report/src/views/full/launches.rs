//! One launch, or several of one configuration.

use gctest_analysis::{Launches, metric};
use gctest_record::Record;

use super::{each_launch, title};
use crate::chart::runs;
use crate::chart::timeline::{Timeline, longest};
use crate::document::{Block, Document};
use crate::{figures, views};

/// The heading that ends a report's lead.
pub(crate) const ALL_FIGURES: &str = "All figures";
/// So that a table of missed frames cannot swell the page.
const MOST_PAGE_ROWS: usize = 300;

/// A single launch gets all its detail. Of several, one stands for all.
pub(super) fn launches(launches: &Launches, with_charts: bool) -> Document {
    if let [only] = launches.all().collect::<Vec<_>>()[..] {
        let record = &only.record;
        let mut document = views::record::opening(record);
        document
            .blocks
            .push(Block::Tiles(figures::key_figures(record)));
        story(&mut document, record, launches, with_charts);
        document.heading(ALL_FIGURES);
        views::record::evidence(
            &mut document,
            record,
            if with_charts {
                MOST_PAGE_ROWS
            } else {
                usize::MAX
            },
        );
        return document;
    }
    let mut document = views::launches::opening(launches);
    document.title = title([launches]);
    if let Some(launch) = launches.shown() {
        let which = match launch.record.status {
            gctest_record::Status::Completed => ", the one with the median pause total",
            _ => " that did not complete",
        };
        document.note(format!(
            "The causes and the pauses below are those of one launch{which}."
        ));
        story(&mut document, &launch.record, launches, with_charts);
    }
    if with_charts {
        document.charts(&[], &[each_launch("a launch", launches)]);
    }
    document.heading(ALL_FIGURES);
    views::launches::evidence(&mut document, launches);
    document
}

/// What stands out in a launch, then when it paused and for how long.
fn story(document: &mut Document, record: &Record, set: &Launches, with_charts: bool) {
    let explanation = views::explain::explain(record);
    if record.gc.is_some() || explanation.out_of_memory.is_some() {
        document.heading("What stands out");
        if explanation.out_of_memory.is_none() {
            document.note(&explanation.on_pauses);
        }
        document.stalls(record, explanation.stalls.as_deref());
        document.causes(&explanation);
        document.marks(&explanation);
        explanation
            .missing
            .iter()
            .for_each(|text| document.note(text));
    }
    if with_charts {
        if let Some(stacks) = &record.stacks {
            super::sites::add_sites(document, stacks);
        }
        document
            .blocks
            .extend(Timeline::new(record, &explanation).map(Block::Timeline));
        document
            .blocks
            .push(Block::Charts(runs::of_one(record, set)));
    } else if metric::collection_count(record) > Some(0) && record.collections().is_some() {
        document.heading("The longest pauses");
        document.table(longest(record, &explanation));
    }
}
