//! Pauses on a time axis, against the length of a frame.

use std::cmp::Reverse;

use gctest_analysis::units::Unit;
use gctest_record::{Collection, Pause, Record};

use super::axis::Scale;
use super::plot::{Data, plot_on};
use super::{Chart, Limits, Shape};
use crate::figures;
use crate::views::answer::FRAME_NS;

pub struct PauseChart<'a> {
    /// A series for each kind of collection, such as `gen1` or `gen2 background`.
    pub chart: Chart,
    /// The height of one frame at 60 Hz.
    pub frame_y: f64,
    /// The longest first.
    pub longest: Vec<LongPause<'a>>,
}

pub struct LongPause<'a> {
    pub x: f64,
    pub y: f64,
    pub pause: Pause,
    pub collection: &'a Collection,
    /// The name of its series.
    pub kind: String,
}

/// With the `longest` pauses picked out. `None` for a record with no pause.
pub fn pauses_over_time(record: &Record, limits: Limits, longest: usize) -> Option<PauseChart<'_>> {
    let collections = record.collections()?;
    let each = collections
        .iter()
        .flat_map(|found| found.pauses.iter().map(move |&pause| (pause, found)));
    let mut pauses: Vec<_> = each.collect();
    let end_ns = pauses.iter().map(|(pause, _)| pause.end_ns()).max()?;
    let end_ns = end_ns.max(record.wall_ns.unwrap_or(0)) as f64;
    pauses.sort_by_key(|(pause, _)| Reverse(pause.duration_ns));
    let top_ns = (pauses[0].0.duration_ns as f64).max(FRAME_NS);
    let x = Scale::between("time", Unit::Ns, 0.0, end_ns, limits.ticks);
    let y = Scale::from_zero("pause", Unit::Ns, top_ns, limits.ticks);

    let point = |pause: &Pause| (pause.start_ns as f64, pause.duration_ns as f64);
    let long = pauses
        .iter()
        .take(longest)
        .map(|&(pause, collection)| LongPause {
            x: x.position(point(&pause).0),
            y: y.position(point(&pause).1),
            pause,
            collection,
            kind: figures::kind(collection),
        });
    let series = figures::by_kind(collections)
        .into_iter()
        .map(|(kind, own)| {
            let points = own.into_iter().flat_map(|found| &found.pauses).map(point);
            Data::new(kind, Shape::Bars { width: 0.0 }, points)
        });
    Some(PauseChart {
        frame_y: y.position(FRAME_NS),
        longest: long.collect(),
        chart: plot_on("Pauses", x, (y, Unit::Ns), series.collect(), limits),
    })
}
