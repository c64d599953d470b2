//! A chart as inline SVG. Positions are percentages, so a narrow screen shrinks the plot and not its text.

use itertools::Itertools;
use maud::{Markup, html};

use crate::chart::figure::Figure;
use crate::chart::{Chart, Mark, Series, Shape, Tick};

/// A line with more marks than this is drawn without dots.
const MOST_DOTS: usize = 20;
/// In pixels. Labels that are apart on a plot of this size are apart on every plot.
const SMALLEST_PLOT: (f64, f64) = (220.0, 156.0);
/// On a screen of 320 pixels, with a scroll bar.
const NARROWEST_PLOT: f64 = 170.0;
const LETTER: (f64, f64) = (7.5, 13.0);

pub(super) fn plot(figure: &Figure) -> Markup {
    plot_with(figure, &[])
}

/// With a line at each of `moments`, and its name if that ends before the next line.
pub(super) fn plot_with(figure: &Figure, moments: &[(f64, String)]) -> Markup {
    let ends = moments.iter().skip(1).map(|(x, _)| *x).chain([1.0]);
    let chart = &figure.chart;
    html! {
        div.plot { svg role="img" aria-label=(description(figure)) {
            @for tick in &chart.y.ticks {
                line.grid x1="0" x2="100%" y1=(down(tick.position)) y2=(down(tick.position)) {}
                text.y-tick x="-6" y=(down(tick.position)) { (tick.label) }
            }
            @for (tick, crowded) in chart.x.ticks.iter().zip(crowded(&chart.x.ticks)) {
                text.crowded[crowded] x=(across(tick.position)) y="100%" dy="17" { (tick.label) }
            }
            @for (index, each) in chart.series.iter().enumerate() { g class=(figure.colour(index)) { (series(each, figure.stacked)) } }
            @for ((x, name), end) in moments.iter().zip(ends) {
                line.moment x1=(across(*x)) x2=(across(*x)) y1="-12" y2="100%" { title { (name) } }
                @if width(name) < (end - x) * SMALLEST_PLOT.0 {
                    text.moment-name x=(across(*x)) dx="3" y="-4" { (name) }
                }
            }
            @for (mark, label, (dx, dy)) in labels(chart) {
                text.point-label x=(across(mark.x)) y=(down(mark.y)) dx=(dx) dy=(dy) { (label) }
            }
        } }
    }
}

/// For each tick, whether its label would touch the one before it on a phone, which then leaves it out.
fn crowded(ticks: &[Tick]) -> impl Iterator<Item = bool> {
    ticks.iter().scan(f64::MIN, |taken, tick| {
        let (x, half) = (tick.position * NARROWEST_PLOT, width(&tick.label) / 2.0);
        let collides = x - half < *taken;
        if !collides {
            *taken = x + half;
        }
        Some(collides)
    })
}

pub(super) fn legend(figure: &Figure) -> Markup {
    let series = figure.chart.series.iter().enumerate();
    html! { ul.legend { @for (index, each) in series { li { span class=(figure.colour(index)) {} (each.name) } } } }
}

/// The chart in words, for a screen reader.
fn description(figure: &Figure) -> String {
    let chart = &figure.chart;
    let each = chart.series.iter().filter_map(|series| {
        let heights = series.marks.iter().minmax_by(|a, b| a.y.total_cmp(&b.y));
        let (low, high) = heights.into_option()?;
        let labelled = series
            .marks
            .iter()
            .filter_map(|mark| Some(format!("{} at {}", mark.label.as_ref()?, mark.value)));
        let values = labelled.reduce(|all, next| format!("{all}, {next}"));
        let range = || format!("from {} to {}", low.value, high.value);
        Some(format!(
            "{}: {}.",
            series.name,
            values.unwrap_or_else(range)
        ))
    });
    // In a stack only the first series, the top edge, is a figure in itself.
    let (shown, stack) = match figure.stacked && chart.series.len() > 1 {
        true => (1, "All, up to "),
        false => (usize::MAX, ""),
    };
    let (title, each) = (&chart.title, each.take(shown).join(" "));
    format!(
        "{title}: {} by {}. {stack}{each}",
        chart.y.label, chart.x.label
    )
}

fn width(text: &str) -> f64 {
    text.chars().count() as f64 * LETTER.0
}

fn across(position: f64) -> String {
    format!("{:.2}%", position * 100.0)
}

fn down(position: f64) -> String {
    across(1.0 - position)
}

fn series(series: &Series, filled: bool) -> Markup {
    let dots = || {
        html! { @for mark in &series.marks {
            circle.mark cx=(across(mark.x)) cy=(down(mark.y)) r="3.5" { title { @if let Some(label) = &mark.label { (label) ": " } (mark.value) } }
        } }
    };
    let path = |class: &str, d: String| html! { svg viewBox="0 0 100 100" preserveAspectRatio="none" { path.mark.(class) d=(d) {} } };
    let points = series
        .marks
        .iter()
        .map(|mark| (mark.x * 100.0, (1.0 - mark.y) * 100.0));
    let line: Vec<_> = points
        .clone()
        .map(|(x, y)| format!("{x:.2} {y:.2}"))
        .collect();
    match series.shape {
        Shape::Points => dots(),
        Shape::Bars { .. } => path(
            "bars",
            points.map(|(x, y)| format!("M{x:.2} 100V{y:.2}")).collect(),
        ),
        Shape::Line if filled => {
            let left = series.marks.first().map_or(0.0, |mark| mark.x * 100.0);
            path("area", format!("M{left:.2} 100L{}V100Z", line.join("L")))
        }
        Shape::Line => html! {
            (path("line", format!("M{}", line.join("L"))))
            @if series.marks.len() <= MOST_DOTS { (dots()) }
        },
    }
}

/// Each label at the first side of its mark that is free. One with no room is left to the mark's tooltip.
fn labels(chart: &Chart) -> Vec<(&Mark, &str, (f64, f64))> {
    let marks = chart.series.iter().flat_map(|series| &series.marks);
    let labelled: Vec<_> = marks
        .filter_map(|mark| Some((mark, mark.label.as_deref()?)))
        .collect();
    let centre = |mark: &Mark| (mark.x * SMALLEST_PLOT.0, (1.0 - mark.y) * SMALLEST_PLOT.1);
    // Boxes as a centre and half a size, beginning with the marks themselves.
    let mut taken: Vec<_> = labelled
        .iter()
        .map(|(mark, _)| (centre(mark), (3.5, 3.5)))
        .collect();
    let place = |(mark, label)| {
        let ((x, y), half) = (centre(mark), (width(label) / 2.0, LETTER.1 / 2.0));
        let (side, rise) = (half.0 + 5.0, half.1 + 5.0);
        let sides = [
            (0.0, -rise),
            (side, 0.0),
            (-side, 0.0),
            (0.0, rise),
            (side, -rise),
            (-side, -rise),
        ];
        let offset = sides.into_iter().find(|(dx, dy)| {
            let inside = x + dx - half.0 > -4.0
                && x + dx + half.0 < SMALLEST_PLOT.0 + 20.0
                && y + dy < SMALLEST_PLOT.1;
            inside
                && taken.iter().all(|(other, size)| {
                    (x + dx - other.0).abs() >= half.0 + size.0
                        || (y + dy - other.1).abs() >= half.1 + size.1
                })
        })?;
        taken.push(((x + offset.0, y + offset.1), half));
        Some((mark, label, offset))
    };
    labelled.into_iter().filter_map(place).collect()
}
