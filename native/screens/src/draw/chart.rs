//! Puts a chart's geometry on the canvas, with boxes and labels alone.

use gctest_report::chart::{Chart, Limits, Mark, Shape};

use super::{Area, Canvas, Font, color, text};
use crate::Color;

/// Told apart with the common kinds of colour blindness too.
const SERIES_COLORS: [Color; 8] = [
    0x56b4e9, 0xe69f00, 0x2fd6a3, 0xf0e442, 0xe58fc0, 0xff6e3a, 0xa78bfa, 0xb8c480,
];

struct Design {
    plot: Area,
    legend: Area,
    font_size: f32,
    /// Each mark is a view, which costs the toolkit time and memory.
    limits: Limits,
}

const fn design(round: bool) -> Design {
    if round {
        Design {
            plot: Area::new(74.0, 86.0, 240.0, 128.0),
            legend: Area::new(56.0, 254.0, 248.0, 56.0),
            font_size: 13.0,
            limits: Limits {
                marks: 150,
                ticks: 5,
            },
        }
    } else {
        Design {
            plot: Area::new(140.0, 142.0, 1056.0, 360.0),
            legend: Area::new(64.0, 570.0, 1152.0, 58.0),
            font_size: 20.0,
            limits: Limits {
                marks: 480,
                ticks: 9,
            },
        }
    }
}

pub fn limits(round: bool) -> Limits {
    design(round).limits
}

/// Each series' name and colour.
pub fn legend(chart: &Chart) -> impl Iterator<Item = (&str, Color)> {
    let colors = chart.series.iter().zip(SERIES_COLORS.into_iter().cycle());
    colors.map(|(series, color)| match series.shape {
        Shape::Points => (&*series.name, color::TEXT),
        _ => (&*series.name, color),
    })
}

/// The legend in rows, or `None` if it does not fit below the chart.
pub fn legend_rows(chart: &Chart, round: bool) -> Option<Vec<Vec<(&str, Color)>>> {
    let Design {
        legend: area,
        font_size,
        ..
    } = design(round);
    let mut rows: Vec<Vec<_>> = Vec::new();
    let mut used = f32::INFINITY;
    for entry in legend(chart) {
        let width = entry_width(entry.0) * font_size;
        if used + width > area.width {
            rows.push(Vec::new());
            used = 0.0;
        }
        used += width;
        rows.last_mut()?.push(entry);
    }
    let line_height = Font::left(font_size, color::TEXT).line_height();
    (rows.len() as f32 * line_height <= area.height).then_some(rows)
}

fn entry_width(name: &str) -> f32 {
    text::width(name) + 1.8
}

pub fn draw(canvas: &mut Canvas, chart: &Chart) {
    let design = design(canvas.round);
    design.draw_axes(canvas, chart);
    for (index, (series, (_, color))) in chart.series.iter().zip(legend(chart)).enumerate() {
        // Later lines are thinner, so that lines that coincide all show.
        let stroke = design.font_size / 20.0 * (chart.series.len() - index).min(3) as f32 * 2.0;
        match series.shape {
            Shape::Bars { width } => {
                let labelled = chart.series.len() == 1;
                design.draw_bars(canvas, &series.marks, width as f32, color, labelled);
            }
            Shape::Line => design.draw_steps(canvas, &series.marks, stroke, color),
            Shape::Points => {
                let side = design.font_size / 5.0;
                for (x, y) in series.marks.iter().map(|mark| design.point(mark.x, mark.y)) {
                    canvas.fill(Area::new(x - side / 2.0, y - side / 2.0, side, side), color);
                }
            }
        }
    }
    design.draw_legend(canvas, chart);
}

impl Design {
    fn point(&self, x: f64, y: f64) -> (f32, f32) {
        let plot = self.plot;
        (
            plot.x + x as f32 * plot.width,
            plot.bottom() - y as f32 * plot.height,
        )
    }

    fn draw_axes(&self, canvas: &mut Canvas, chart: &Chart) {
        let (plot, size) = (self.plot, self.font_size);
        let centered = Font::centered(size, color::QUIET);
        let height = centered.line_height();
        for tick in &chart.y.ticks {
            let (_, y) = self.point(0.0, tick.position);
            canvas.fill(
                Area {
                    y,
                    height: 1.0,
                    ..plot
                },
                color::GRID,
            );
            let area = Area::new(plot.x - size * 3.0, y - height / 2.0, size * 2.6, height);
            canvas.label(area, Font::right(size, color::QUIET), &tick.label);
        }
        for tick in &chart.x.ticks {
            let (x, y) = self.point(tick.position, 0.0);
            canvas.fill(Area::new(x, y, 1.0, size / 4.0), color::QUIET);
            let width = text::width(&tick.label) * size + 2.0;
            canvas.label(
                Area::new(x - width / 2.0, y + size / 4.0, width, height),
                centered,
                &tick.label,
            );
        }
        canvas.fill(
            Area {
                y: plot.bottom(),
                height: 1.0,
                ..plot
            },
            color::QUIET,
        );
        let above = Area::new(plot.x - size, plot.y - height * 1.5, size * 8.0, height);
        canvas.label(above, Font::left(size, color::QUIET), &chart.y.label);
        let below = Area {
            y: plot.bottom() + size / 4.0 + height,
            height,
            ..plot
        };
        canvas.label(below, centered, &chart.x.label);
    }

    fn draw_bars(
        &self,
        canvas: &mut Canvas,
        marks: &[Mark],
        width: f32,
        color: Color,
        labelled: bool,
    ) {
        let width = (width * self.plot.width).max(self.font_size / 10.0);
        let font = Font::centered(self.font_size, color::BACKGROUND);
        for mark in marks {
            let (x, y) = self.point(mark.x, mark.y);
            let bar = Area::new(x - width / 2.0, y, width, self.plot.bottom() - y);
            canvas.fill(bar, color);
            if labelled && text::width(&mark.value) * font.size <= width {
                let inside = Area {
                    height: font.line_height(),
                    ..bar
                };
                if inside.height <= bar.height {
                    canvas.label(inside, font, &mark.value);
                } else {
                    let above = Area {
                        y: y - inside.height,
                        ..inside
                    };
                    canvas.label(
                        above,
                        Font {
                            color: color::TEXT,
                            ..font
                        },
                        &mark.value,
                    );
                }
            }
        }
    }

    /// A level for each mark, reaching half way to its neighbours. Boxes cannot slope.
    fn draw_steps(&self, canvas: &mut Canvas, marks: &[Mark], stroke: f32, color: Color) {
        let points: Vec<_> = marks
            .iter()
            .map(|mark| self.point(mark.x, mark.y))
            .collect();
        let overhang = (self.plot.width / points.len() as f32 / 2.0).min(self.font_size);
        for (index, &(x, y)) in points.iter().enumerate() {
            let (before, after) = (
                index.checked_sub(1).map(|index| points[index]),
                points.get(index + 1),
            );
            let left = before.map_or((x - overhang).max(self.plot.x), |point| (point.0 + x) / 2.0);
            let right = after.map_or((x + overhang).min(self.plot.right()), |point| {
                (point.0 + x) / 2.0
            });
            canvas.fill(
                Area::new(left, y - stroke / 2.0, right - left, stroke),
                color,
            );
            if let Some(&(_, next)) = after {
                let top = y.min(next) - stroke / 2.0;
                canvas.fill(
                    Area::new(right - stroke / 2.0, top, stroke, (y - next).abs() + stroke),
                    color,
                );
            }
        }
    }

    fn draw_legend(&self, canvas: &mut Canvas, chart: &Chart) {
        let size = self.font_size;
        let font = Font::left(size, color::TEXT);
        let Some(rows) = legend_rows(chart, canvas.round) else {
            let line = self.legend.line(0, font.line_height());
            return canvas.label(
                line,
                Font::centered(size, color::QUIET),
                "Key on the next page",
            );
        };
        for (index, row) in rows.iter().enumerate() {
            let line = self.legend.line(index, font.line_height());
            let width: f32 = row.iter().map(|(name, _)| entry_width(name) * size).sum();
            let mut x = line.x + (line.width - width + size * 0.7) / 2.0;
            for &(name, color) in row {
                canvas.fill(
                    Area::new(x, line.y + size * 0.35, size * 0.7, size * 0.7),
                    color,
                );
                canvas.label(
                    Area {
                        x: x + size,
                        width: text::width(name) * size,
                        ..line
                    },
                    font,
                    name,
                );
                x += entry_width(name) * size;
            }
        }
    }
}
