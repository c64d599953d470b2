//! The four things that a report can be about.

use gctest_analysis::{Comparison, HeapStudy, Launches, Ranking};
use serde::Serialize;

use crate::document::{Block, Document};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Report {
    Launches(Launches),
    Comparison(Box<Comparison>),
    Ranking(Ranking),
    HeapStudy(HeapStudy),
}

impl Report {
    pub fn document(&self) -> Document {
        match self {
            Self::Launches(launches) => super::launches(launches),
            Self::Comparison(comparison) => super::comparison(comparison),
            Self::Ranking(ranking) => super::ranking::ranking(ranking),
            Self::HeapStudy(study) => super::heap_study::heap_study(study),
        }
    }

    pub fn launches(&self) -> Vec<&Launches> {
        match self {
            Self::Launches(launches) => vec![launches],
            Self::Comparison(comparison) => vec![&comparison.baseline, &comparison.candidate],
            Self::Ranking(ranking) => ranking.cells.iter().map(|cell| &cell.launches).collect(),
            Self::HeapStudy(study) => study.sizes.iter().map(|size| &size.launches).collect(),
        }
    }
}

/// The reports of several workloads, as one document.
pub fn combined(reports: &[Report]) -> Document {
    if let [only] = reports {
        return only.document();
    }
    let answer = format!(
        "These records hold {} different workloads, so each is reported apart.",
        reports.len()
    );
    let mut document = Document::new("gctest".into(), answer);
    document
        .blocks
        .extend(reports.iter().map(|each| Block::Section(each.document())));
    document
}
