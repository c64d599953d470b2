//! A list with a focus, and a few words on the focused row.

use super::{Area, Canvas, Font, color};
use crate::Color;
use crate::input::Action;

pub struct Row {
    pub name: String,
    pub value: String,
    pub value_color: Color,
    /// Shown while the row has the focus. A watch has room for its first line only.
    pub detail: String,
}

/// Concerns the whole list, and takes the detail's place on a watch.
pub struct Status {
    pub brief: String,
    pub full: String,
    pub color: Color,
}

pub fn draw(
    canvas: &mut Canvas,
    title: &str,
    rows: &[&Row],
    focus: usize,
    status: Option<&Status>,
) {
    canvas.heading(title, &format!("{}/{}", focus + 1, rows.len()));
    canvas.hint("Up, Down: move    OK: choose    Back: leave");
    let (area, visible, size) = if canvas.round {
        (Area::new(42.0, 66.0, 276.0, 184.0), 4, 20.0)
    } else {
        (Area::new(64.0, 108.0, 680.0, 512.0), 8, 27.0)
    };
    let first = focus
        .saturating_sub(visible / 2)
        .min(rows.len().saturating_sub(visible));
    for (index, row) in rows.iter().enumerate().skip(first).take(visible) {
        let mut line = area.line(index - first, area.height / visible as f32);
        canvas.target(line, Action::Pick(index));
        line.height -= 4.0;
        let (ground, value_color) = if index == focus {
            (color::FOCUS, color::TEXT)
        } else {
            (color::PANEL, row.value_color)
        };
        canvas.fill(line, ground);
        let (name, value) = ((&*row.name, color::TEXT), (&*row.value, value_color));
        canvas.pair(line.inset(size / 2.0), size, name, value);
    }
    let detail = &rows[focus].detail;
    if canvas.round {
        let (words, color) = match status {
            Some(status) => (&*status.brief, status.color),
            None => (detail.lines().next().unwrap_or_default(), color::QUIET),
        };
        canvas.paragraph(
            Area::new(66.0, 252.0, 228.0, 64.0),
            Font::centered(15.0, color),
            words,
        );
    } else {
        canvas.fill(Area::new(768.0, 108.0, 448.0, 508.0), color::PANEL);
        let panel = Area::new(792.0, 124.0, 400.0, 476.0);
        let upper = Area {
            height: if status.is_some() { 220.0 } else { 476.0 },
            ..panel
        };
        canvas.paragraph(upper, Font::left(22.0, color::TEXT), detail);
        if let Some(status) = status {
            canvas.fill(
                Area {
                    y: 352.0,
                    height: 1.0,
                    ..panel
                },
                color::GRID,
            );
            let lower = Area {
                y: 364.0,
                height: 248.0,
                ..panel
            };
            canvas.paragraph(lower, Font::left(22.0, status.color), &status.full);
        }
    }
}
