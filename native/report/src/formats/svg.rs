//! A chart as inline SVG. Positions are percentages, so a narrow screen shrinks the plot and not its text.

use maud::{Markup, html};

use crate::chart::{Chart, Mark, Series, Shape};

/// The number of `.series-N` rules in the style sheet.
const COLOURS: usize = 6;
/// A line with more marks than this is drawn without dots.
const MOST_DOTS: usize = 20;

pub(super) fn figure(chart: &Chart, reading: &str) -> Markup {
    let colour = |index: usize| format!("series-{}", index % COLOURS);
    html! {
        figure {
            h2 { (chart.title) }
            p.y-label { (chart.y.label) }
            div.plot { svg role="img" aria-label=(chart.title) {
                @for tick in &chart.y.ticks {
                    line.grid x1="0" x2="100%" y1=(down(tick.position)) y2=(down(tick.position)) {}
                    text.y-tick x="-6" y=(down(tick.position)) { (tick.label) }
                }
                @for tick in &chart.x.ticks {
                    text.x-tick x=(across(tick.position)) y="100%" dy="17" { (tick.label) }
                }
                @for (index, each) in chart.series.iter().enumerate() { g class=(colour(index)) { (series(each)) } }
            } }
            p.x-label { (chart.x.label) }
            ul.legend { @for (index, each) in chart.series.iter().enumerate() { li { span class=(colour(index)) {} (each.name) } } }
            figcaption { (reading) }
        }
    }
}

fn across(position: f64) -> String {
    format!("{:.2}%", position * 100.0)
}

fn down(position: f64) -> String {
    across(1.0 - position)
}

fn series(series: &Series) -> Markup {
    let dots = || html! { @for mark in &series.marks { (dot(mark)) } };
    match series.shape {
        Shape::Points => dots(),
        Shape::Bars { .. } => html! {
            @for mark in &series.marks {
                line.mark x1=(across(mark.x)) x2=(across(mark.x)) y1="100%" y2=(down(mark.y)) { title { (mark.value) } }
            }
        },
        Shape::Line => {
            let points: Vec<_> = series
                .marks
                .iter()
                .map(|mark| format!("{:.2},{:.2}", mark.x * 100.0, (1.0 - mark.y) * 100.0))
                .collect();
            html! {
                svg viewBox="0 0 100 100" preserveAspectRatio="none" { polyline.mark points=(points.join(" ")) {} }
                @if series.marks.len() <= MOST_DOTS { (dots()) }
            }
        }
    }
}

fn dot(mark: &Mark) -> Markup {
    html! {
        circle.mark cx=(across(mark.x)) cy=(down(mark.y)) r="3.5" { title { (mark.value) } }
        @if let Some(label) = &mark.label { text.point-label x=(across(mark.x)) y=(down(mark.y)) dy="-8" { (label) } }
    }
}
