//! What a report says, apart from how it is rendered.

#[cfg(feature = "files")]
use crate::chart::{figure::Figure, flame::Flame, timeline::Timeline};
pub use crate::table::{Cell, Table, Tone};

/// A report: the answer in a sentence, then the evidence.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub title: String,
    pub answer: String,
    pub blocks: Vec<Block>,
    /// What the scenario measures. This and the rest are for a reader who was sent the file, so plain text leaves them out.
    pub about: Option<String>,
    /// How it was measured.
    pub appendix: Vec<Block>,
    pub glossary: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "files", expect(private_interfaces))]
pub enum Block {
    /// Plain text leaves it out.
    Heading(String),
    Warnings(Vec<String>),
    /// The key figures, large. Plain text leaves them out.
    Tiles(Vec<(&'static str, Cell)>),
    Finding(Finding),
    /// Labelled values.
    Facts(Vec<(String, String)>),
    Table(Table),
    Note(String),
    /// Text to paste, under a caption.
    Code {
        caption: String,
        lines: Vec<String>,
    },
    /// Only a page shows them.
    #[cfg(feature = "files")]
    Charts(Vec<Figure>),
    #[cfg(feature = "files")]
    Timeline(Timeline),
    #[cfg(feature = "files")]
    Flame(Flame),
    /// Escaped markup, with its own style and script. Only a page shows it.
    Widget(String),
    /// A sentence in three parts, of which the middle one, a place in the code or another name, is set apart.
    Mention([String; 3]),
    /// Lesser figures, under what they are. Plain text has them only once it is [`Document::unfolded`].
    Folded(String, Vec<Block>),
    /// A further report in the same file.
    Section(Document),
}

/// A cause, with its cure.
#[derive(Clone, Debug)]
pub struct Finding {
    pub title: String,
    pub evidence: String,
    /// Further evidence, each on a line of its own.
    pub details: Vec<String>,
    pub advice: String,
}

impl Document {
    pub fn new(title: String, answer: String) -> Self {
        Self {
            title,
            answer,
            ..Self::default()
        }
    }

    #[cfg(feature = "files")]
    pub(crate) fn sections(&self) -> impl Iterator<Item = &Self> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Section(section) => Some(section),
            _ => None,
        })
    }

    pub fn heading(&mut self, text: &str) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Text to paste, if there is any.
    pub fn code(&mut self, caption: impl Into<String>, lines: Vec<String>) {
        if !lines.is_empty() {
            let caption = caption.into();
            self.blocks.push(Block::Code { caption, lines });
        }
    }

    pub fn warnings(&mut self, warnings: Vec<String>) {
        if !warnings.is_empty() {
            self.blocks.push(Block::Warnings(warnings));
        }
    }

    pub fn facts(&mut self, facts: Vec<(String, String)>) {
        if !facts.is_empty() {
            self.blocks.push(Block::Facts(facts));
        }
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn fold(&mut self, summary: &str, table: Table) {
        if !table.rows.is_empty() {
            self.blocks
                .push(Block::Folded(summary.into(), vec![Block::Table(table)]));
        }
    }

    /// With all that was folded in its place, if `all` is wanted.
    pub fn unfolded(mut self, all: bool) -> Self {
        let open = |block| match block {
            Block::Folded(_, blocks) if all => blocks,
            Block::Section(section) => vec![Block::Section(section.unfolded(all))],
            other => vec![other],
        };
        self.blocks = self.blocks.into_iter().flat_map(open).collect();
        self
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.blocks.push(Block::Note(note.into()));
    }
}
