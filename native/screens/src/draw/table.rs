//! A scenario's table, on a wide screen.

use gctest_report::Table;

use super::{Area, Canvas, Font, color, text};

/// On one page.
pub const ROWS: usize = 10;
const AREA: Area = Area::new(64.0, 108.0, 1152.0, 512.0);
const ROW_HEIGHT: f32 = 40.0;
/// Between columns, in units of the font's size.
const GAP: f32 = 0.8;

pub fn draw(canvas: &mut Canvas, table: &Table, note: &str) {
    let header = Vec::from_iter(table.header.iter().map(Into::into));
    let lines = || [&header].into_iter().chain(&table.rows);
    let widest = |column: usize| {
        lines()
            .map(|row| text::width(&row[column].text))
            .fold(0.0, f32::max)
            + GAP
    };
    let widths: Vec<_> = (0..header.len()).map(widest).collect();
    let unit = AREA.width / widths.iter().sum::<f32>();
    let size = unit.min(25.0);
    for (index, row) in lines().enumerate() {
        let line = AREA.line(index, ROW_HEIGHT);
        let (ink, rule) = if index == 0 {
            (color::QUIET, color::QUIET)
        } else {
            (color::TEXT, color::PANEL)
        };
        canvas.rule(line, line.bottom() - 1.0, rule);
        let mut x = line.x;
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let (font, lead) = match column < table.word_columns {
                true => (Font::left(size, ink), 0.0),
                false => (Font::right(size, ink), GAP * unit),
            };
            canvas.label(
                line.column(x + lead, (width - GAP) * unit),
                font,
                &cell.text,
            );
            x += width * unit;
        }
    }
    let top = AREA.y + (table.rows.len() + 1) as f32 * ROW_HEIGHT + 12.0;
    let below = AREA.row(top, AREA.bottom() - top);
    canvas.paragraph(below, Font::left(20.0, color::QUIET), note);
}
