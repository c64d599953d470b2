//! Text and charts, broken into pages, so that one step of a bezel or a key reaches everything.

use gctest_report::chart::Chart;

use super::{Area, Canvas, Font, chart, color, text};
use crate::Color;
use crate::input::{Action, Key};

const TILE_COLUMNS: usize = 4;

/// A sentence, or a figure with its name.
#[derive(Debug, Clone)]
pub struct Entry {
    name: String,
    value: String,
    color: Color,
}

impl Entry {
    pub fn sentence(words: impl Into<String>, color: Color) -> Self {
        Self {
            name: words.into(),
            value: String::new(),
            color,
        }
    }

    pub fn figure(name: impl Into<String>, value: impl Into<String>, color: Color) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            color,
        }
    }

    /// One line if it fits; else the name wraps, and the value joins the last line or follows it.
    fn lines(&self, room: f32) -> Vec<Self> {
        let name_color = if self.value.is_empty() {
            self.color
        } else {
            color::QUIET
        };
        let wrap = |words, color| {
            text::wrapped(words, room)
                .into_iter()
                .map(move |line| Self::sentence(line, color))
        };
        let mut lines: Vec<_> = wrap(&self.name, name_color).collect();
        if !self.value.is_empty() {
            let fits =
                |line: &mut Self| text::width(&line.name) + text::width(&self.value) + 0.5 <= room;
            match lines.pop_if(fits) {
                Some(last) => lines.push(Self {
                    name: last.name,
                    ..self.clone()
                }),
                None => lines.extend(
                    wrap(&self.value, self.color)
                        .map(|line| Self::figure("", line.name, self.color)),
                ),
            }
        }
        lines
    }
}

enum Content {
    Lines(Vec<Entry>),
    Tiles { answer: Entry, figures: Vec<Entry> },
    Chart(Chart),
}

pub struct Pages {
    round: bool,
    pages: Vec<(String, Content)>,
    shown: usize,
}

impl Pages {
    pub fn new(round: bool) -> Self {
        Self {
            round,
            pages: Vec::new(),
            shown: 0,
        }
    }

    pub fn message(round: bool, title: &str, words: &str) -> Self {
        let mut pages = Self::new(round);
        pages.add_text(title, &[Entry::sentence(words, color::CAUTION)]);
        pages
    }

    /// As many pages as it takes; an entry is split only if it is longer than a page.
    pub fn add_text(&mut self, title: &str, entries: &[Entry]) {
        let (area, font) = text_design(self.round);
        let capacity = (area.height / font.line_height()) as usize;
        let mut groups: Vec<Vec<Entry>> = Vec::new();
        for lines in entries
            .iter()
            .map(|entry| entry.lines(area.width / font.size))
        {
            match groups.last_mut() {
                Some(page) if page.len() + lines.len() <= capacity => page.extend(lines),
                _ => groups.extend(lines.chunks(capacity).map(Vec::from)),
            }
        }
        self.pages.extend(
            groups
                .into_iter()
                .map(|lines| (title.into(), Content::Lines(lines))),
        );
    }

    /// An answer and up to twelve figures, as large tiles. For a wide screen only.
    pub fn add_tiles(&mut self, title: &str, answer: Entry, figures: Vec<Entry>) {
        self.pages
            .push((title.into(), Content::Tiles { answer, figures }));
    }

    pub fn add_chart(&mut self, title: &str, chart: Chart) {
        let mut key = Vec::new();
        if chart::legend_rows(&chart, self.round).is_none() {
            key.extend(chart::legend(&chart).map(|(name, color)| Entry::sentence(name, color)));
        }
        self.pages.push((title.into(), Content::Chart(chart)));
        self.add_text("Key", &key);
    }

    pub fn apply(&mut self, action: Action) {
        let step = match action {
            Action::Key(Key::Left | Key::Up) => -1,
            Action::Key(Key::Right | Key::Down) => 1,
            Action::Turn(step) => step,
            _ => 0,
        };
        self.shown = self
            .shown
            .saturating_add_signed(step)
            .min(self.pages.len().saturating_sub(1));
    }

    pub fn draw(&self, canvas: &mut Canvas, button: &str) {
        canvas.button(button);
        let Some((title, content)) = self.pages.get(self.shown) else {
            return;
        };
        if self.pages.len() > 1 {
            canvas.heading(title, &format!("{}/{}", self.shown + 1, self.pages.len()));
            canvas.hint("Left, Right: turn the page");
            self.draw_arrows(canvas);
        } else {
            canvas.heading(title, "");
        }
        match content {
            Content::Lines(lines) => draw_lines(canvas, lines),
            Content::Tiles { answer, figures } => draw_tiles(canvas, answer, figures),
            Content::Chart(chart) => chart::draw(canvas, chart),
        }
    }

    fn draw_arrows(&self, canvas: &mut Canvas) {
        let (left, right, y, size) = if self.round {
            (4.0, 332.0, 160.0, 28.0)
        } else {
            (28.0, 1228.0, 330.0, 40.0)
        };
        let more = [self.shown > 0, self.shown + 1 < self.pages.len()];
        let arrows = [(left, "‹", Key::Left), (right, "›", Key::Right)];
        for ((x, sign, key), _) in arrows.into_iter().zip(more).filter(|&(_, more)| more) {
            let font = Font::centered(size, color::QUIET);
            canvas.label(Area::new(x, y, 24.0, font.line_height()), font, sign);
            canvas.target(
                Area::new(x - 60.0, y - 80.0, 144.0, 200.0),
                Action::Key(key),
            );
        }
    }
}

const fn text_design(round: bool) -> (Area, Font) {
    if round {
        (
            Area::new(48.0, 62.0, 264.0, 239.0),
            Font::left(17.0, color::TEXT),
        )
    } else {
        (
            Area::new(64.0, 108.0, 1152.0, 512.0),
            Font::left(26.0, color::TEXT),
        )
    }
}

fn draw_lines(canvas: &mut Canvas, lines: &[Entry]) {
    let (area, font) = text_design(canvas.round);
    for (index, entry) in lines.iter().enumerate() {
        let line = area.line(index, font.line_height());
        if entry.value.is_empty() {
            canvas.label(
                line,
                Font {
                    color: entry.color,
                    ..font
                },
                &entry.name,
            );
        } else {
            canvas.pair(
                line,
                font.size,
                (&entry.name, color::QUIET),
                (&entry.value, entry.color),
            );
            canvas.fill(
                Area {
                    y: line.bottom() - 1.0,
                    height: 1.0,
                    ..line
                },
                color::PANEL,
            );
        }
    }
}

fn draw_tiles(canvas: &mut Canvas, answer: &Entry, figures: &[Entry]) {
    canvas.paragraph(
        Area::new(64.0, 108.0, 1152.0, 112.0),
        Font::left(26.0, answer.color),
        &answer.name,
    );
    for (index, figure) in figures.iter().enumerate() {
        let (column, row) = ((index % TILE_COLUMNS) as f32, (index / TILE_COLUMNS) as f32);
        let tile = Area::new(64.0 + column * 292.0, 226.0 + row * 134.0, 276.0, 118.0);
        canvas.fill(tile, color::PANEL);
        let inner = tile.inset(16.0);
        let (name, value) = (
            Area {
                y: tile.y + 12.0,
                height: 32.0,
                ..inner
            },
            Area {
                y: tile.y + 50.0,
                height: 52.0,
                ..inner
            },
        );
        canvas.label(name, Font::left(21.0, color::QUIET), &figure.name);
        canvas.label(value, Font::left(34.0, figure.color), &figure.value);
    }
}
