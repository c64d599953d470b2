//! Text and charts, broken into pages, so that one step of a bezel or a key reaches everything.

use gctest_report::Table;
use gctest_report::chart::Chart;

use super::answer::{AnswerPage, Verdict};
use super::pauses::PausePage;
use super::{Area, Canvas, Font, WATCH_FONT, chart, color, table, text};
use crate::Color;
use crate::input::{Action, Key};

/// A sentence, or a figure with its name.
#[derive(Debug, Clone)]
pub struct Entry {
    name: String,
    value: String,
    color: Color,
}

impl Entry {
    pub fn sentence(words: impl Into<String>, color: Color) -> Self {
        Self::figure(words, "", color)
    }

    pub fn figure(name: impl Into<String>, value: impl Into<String>, color: Color) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            color,
        }
    }

    /// An empty line, unless a page ends there.
    pub fn gap() -> Self {
        Self::sentence("", color::TEXT)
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

#[derive(Debug, Clone)]
pub enum Content {
    Lines(Vec<Entry>),
    Answer(AnswerPage),
    Chart(Chart),
    Pauses(PausePage),
    /// With its note. For a wide screen only.
    Table(Table, String),
}

#[derive(Debug, Clone, Default)]
pub struct Pages {
    round: bool,
    pages: Vec<(String, Content)>,
    opening: usize,
    shown: usize,
}

impl Pages {
    pub fn new(round: bool) -> Self {
        Self {
            round,
            ..Self::default()
        }
    }

    pub fn message(round: bool, title: &str, words: &str) -> Self {
        let mut pages = Self::new(round);
        pages.add_text(title, &[Entry::sentence(words, color::CAUTION)]);
        pages
    }

    pub fn add(&mut self, title: &str, content: Content) {
        self.pages.push((title.into(), content));
    }

    /// As many pages as it takes. An entry is split only if it is longer than a page.
    pub fn add_text(&mut self, title: &str, entries: &[Entry]) {
        let (area, size, line_height) = text_design(self.round);
        let capacity = (area.height / line_height) as usize;
        let mut groups: Vec<Vec<Entry>> = Vec::new();
        for entry in entries {
            let lines = entry.lines(area.width / size);
            match groups.last_mut() {
                Some(page) if lines.is_empty() => page.push(Entry::gap()),
                Some(page) if page.len() + lines.len() <= capacity => page.extend(lines),
                _ => groups.extend(lines.chunks(capacity).map(Vec::from)),
            }
        }
        for lines in groups {
            self.add(title, Content::Lines(lines));
        }
    }

    /// Puts the verdict on the answer, and its account after the opening pages.
    pub fn with(mut self, verdict: Option<Verdict>) -> Self {
        if let Some(verdict) = verdict
            && let Some((_, Content::Answer(page))) = self.pages.first_mut()
        {
            let account = Entry::sentence(&verdict.account, color::TEXT);
            page.verdict = Some(verdict);
            let later = self.pages.split_off(self.opening);
            self.add_text("Change", &[account]);
            self.pages.extend(later);
        }
        self
    }

    /// The pages so far come before a verdict's.
    pub fn end_opening(&mut self) {
        self.opening = self.pages.len();
    }

    pub fn add_table(&mut self, title: &str, whole: &Table, note: &str) {
        for rows in whole.rows.chunks(table::ROWS) {
            let part = Table::new(&whole.header, rows.to_vec()).words(whole.word_columns);
            self.add(title, Content::Table(part, note.into()));
        }
    }

    /// Left, Right and the bezel move a page's cursor while it has somewhere to go.
    pub fn apply(&mut self, action: Action) {
        let (step, by_cursor) = match action {
            Action::Key(Key::Left) => (-1, true),
            Action::Key(Key::Right) => (1, true),
            Action::Turn(step) => (step, true),
            Action::Key(Key::Up) => (-1, false),
            Action::Key(Key::Down) => (1, false),
            _ => return,
        };
        if let Some((_, Content::Pauses(page))) = self.pages.get_mut(self.shown)
            && by_cursor
            && page.move_cursor(step)
        {
            return;
        }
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
        let (before, after) = (self.shown > 0, self.shown + 1 < self.pages.len());
        let place = format!("{}/{}", self.shown + 1, self.pages.len());
        if !before && !after {
            canvas.heading(title, "");
        } else if canvas.round {
            canvas.heading(title, &place);
            draw_arrows(canvas, [before, after]);
        } else {
            let (left, right) = (
                if before { "‹ " } else { "" },
                if after { " ›" } else { "" },
            );
            canvas.heading(title, &format!("{left}{place}{right}"));
            canvas.hint(match content {
                Content::Pauses(_) => "Left, Right: the next long pause    Up, Down: turn the page",
                _ => "Left, Right: turn the page",
            });
        }
        match content {
            Content::Lines(lines) => draw_lines(canvas, lines),
            Content::Answer(page) => page.draw(canvas),
            Content::Chart(chart) => chart::design(canvas.round, false).draw(canvas, chart),
            Content::Pauses(page) => page.draw(canvas),
            Content::Table(part, note) => table::draw(canvas, part, note),
        }
    }
}

/// A tap on one turns the page, whatever is on it.
fn draw_arrows(canvas: &mut Canvas, more: [bool; 2]) {
    let arrows = [(3.0, "‹", Key::Up), (337.0, "›", Key::Down)];
    for ((x, sign, key), _) in arrows.into_iter().zip(more).filter(|&(_, more)| more) {
        canvas.label(
            Area::new(x, 162.0, 20.0, 36.0),
            Font::centered(28.0, color::QUIET),
            sign,
        );
        canvas.target(Area::new(x - 60.0, 80.0, 140.0, 200.0), Action::Key(key));
    }
}

/// The text's area, its font's size, and the height of a line.
const fn text_design(round: bool) -> (Area, f32, f32) {
    if round {
        (Area::new(44.0, 66.0, 272.0, 9.0 * 25.0), WATCH_FONT, 25.0)
    } else {
        (Area::new(64.0, 108.0, 1152.0, 512.0), 26.0, 36.5)
    }
}

fn draw_lines(canvas: &mut Canvas, lines: &[Entry]) {
    let (area, size, line_height) = text_design(canvas.round);
    for (index, entry) in lines.iter().enumerate() {
        let line = area.line(index, line_height);
        if entry.value.is_empty() {
            canvas.label(line, Font::left(size, entry.color), &entry.name);
        } else {
            canvas.pair(
                line,
                size,
                (&entry.name, color::QUIET),
                (&entry.value, entry.color),
            );
            if !canvas.round {
                canvas.rule(line, line.bottom() - 1.0, color::PANEL);
            }
        }
    }
}
