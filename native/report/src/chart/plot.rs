//! Turns values into marks.

use gctest_analysis::units::Unit;

use super::axis::Scale;
use super::{Chart, Limits, Mark, Series, Shape};

pub(super) type Point = (f64, f64);

/// As thin as can be seen.
pub(super) const BARS: Shape = Shape::Bars { width: 0.0 };

/// A series in its own units, in order of x.
pub(super) struct Data {
    pub name: String,
    pub shape: Shape,
    pub points: Vec<(f64, f64)>,
}

impl Data {
    pub fn new(
        name: impl Into<String>,
        shape: Shape,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self {
            name: name.into(),
            shape,
            points: points.into_iter().collect(),
        }
    }
}

/// `None` if there is nothing to draw. The y axis runs from 0.
pub(super) fn plot(
    title: &str,
    x: Scale,
    (y_name, unit): (&str, Unit),
    data: Vec<Data>,
    limits: Limits,
) -> Option<Chart> {
    let y = Scale::from_zero(y_name, unit, highest(&data)?, limits.ticks);
    Some(plot_on(title, &x, (&y, unit), data, limits))
}

pub(super) fn highest(data: &[Data]) -> Option<f64> {
    let points = data.iter().flat_map(|series| &series.points);
    points.map(|point| point.1).reduce(f64::max)
}

pub(super) fn plot_on(
    title: &str,
    x: &Scale,
    (y, unit): (&Scale, Unit),
    mut data: Vec<Data>,
    limits: Limits,
) -> Chart {
    data.retain(|series| !series.points.is_empty());
    let crowded = data.iter().map(|series| series.points.len()).sum::<usize>() > limits.marks;
    let columns = (limits.marks / data.len().max(1)).max(1);
    let series = data.into_iter().map(|mut data| {
        if crowded && data.points.len() > columns {
            keep_highest(&mut data.points, |value| {
                ((x.position(value) * columns as f64) as usize).min(columns - 1)
            });
        }
        let mark = |(at, value)| Mark {
            x: x.position(at),
            y: y.position(value),
            value: unit.format(value),
            label: None,
        };
        Series {
            name: data.name,
            shape: data.shape,
            marks: data.points.into_iter().map(mark).collect(),
        }
    });
    Chart {
        title: title.into(),
        series: series.collect(),
        x: x.axis.clone(),
        y: y.axis.clone(),
    }
}

pub(super) fn keep_highest(points: &mut Vec<(f64, f64)>, column: impl Fn(f64) -> usize) {
    points.dedup_by(|next, kept| {
        let merged = column(next.0) == column(kept.0);
        if merged && next.1 > kept.1 {
            *kept = *next;
        }
        merged
    });
}
