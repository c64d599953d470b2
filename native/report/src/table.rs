//! A table, and its cells.

#[derive(Clone, Debug)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// How many leading columns hold words. The rest hold numbers, and align right.
    pub word_columns: usize,
}

impl Table {
    pub fn new<Name: ToString, Value: Into<Cell>>(
        header: impl IntoIterator<Item = Name>,
        rows: impl IntoIterator<Item = Vec<Value>>,
    ) -> Self {
        let cells = |row: Vec<Value>| row.into_iter().map(Into::into).collect();
        Self {
            header: header.into_iter().map(|name| name.to_string()).collect(),
            rows: rows.into_iter().map(cells).collect(),
            word_columns: 1,
        }
    }

    /// Without the column under `header`, unless it is `wanted`.
    pub(crate) fn keeping(mut self, header: &str, wanted: bool) -> Self {
        if let (Some(column), false) = (self.header.iter().position(|name| name == header), wanted)
        {
            self.header.remove(column);
            self.rows.iter_mut().for_each(|row| _ = row.remove(column));
        }
        self
    }

    /// With this many leading columns of words.
    pub fn words(self, word_columns: usize) -> Self {
        Self {
            word_columns,
            ..self
        }
    }
}

/// A value in words, and whether it is good or bad news.
#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Bad,
}

impl Tone {
    pub(crate) fn of(self, text: impl Into<String>) -> Cell {
        Cell {
            text: text.into(),
            tone: self,
        }
    }
}

impl Cell {
    pub(crate) fn passed(passed: bool) -> Self {
        match passed {
            true => Tone::Good.of("passed"),
            false => Tone::Bad.of("FAILED"),
        }
    }

    #[cfg(feature = "files")]
    pub(crate) fn verdict(verdict: gctest_analysis::Verdict) -> Self {
        match verdict {
            gctest_analysis::Verdict::Better => Tone::Good,
            gctest_analysis::Verdict::Worse => Tone::Bad,
            _ => Tone::Plain,
        }
        .of(verdict.to_string())
    }
}

impl<Text: Into<String>> From<Text> for Cell {
    fn from(text: Text) -> Self {
        Tone::Plain.of(text)
    }
}
