//! The things that a report can be about.

use gctest_analysis::tuning::Tuning;
use gctest_analysis::{Comparison, HeapStudy, Launches, Ranking};
use serde::Serialize;

use super::context::{add_context, glossary};
use crate::document::{Block, Document};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Report {
    Launches(Launches),
    Comparison(Box<Comparison>),
    Ranking(Ranking),
    HeapStudy(HeapStudy),
    Tuning(Box<Tuning>),
}

impl Report {
    pub fn document(&self) -> Document {
        combined(std::slice::from_ref(self))
    }

    fn view(&self, with_charts: bool) -> Document {
        let mut document = match self {
            Self::Launches(launches) => super::launches::launches(launches, with_charts),
            Self::Comparison(comparison) => super::comparison(comparison),
            Self::Ranking(ranking) => super::ranking::ranking(ranking),
            Self::HeapStudy(study) => super::heap_study::heap_study(study),
            Self::Tuning(tuning) => super::tuning::tuning(tuning),
        };
        add_context(&mut document, &self.launches());
        document
    }

    pub fn launches(&self) -> Vec<&Launches> {
        match self {
            Self::Launches(launches) => vec![launches],
            Self::Comparison(comparison) => vec![&comparison.baseline, &comparison.candidate],
            Self::Ranking(ranking) => ranking.cells.iter().map(|cell| &cell.launches).collect(),
            Self::HeapStudy(study) => study.sizes.iter().map(|size| &size.launches).collect(),
            Self::Tuning(tuning) => match &tuning.confirmation {
                Some(fresh) => vec![&fresh.defaults, &fresh.candidate],
                None => tuning.trials.iter().map(|trial| &trial.launches).collect(),
            },
        }
    }
}

/// The reports of several workloads, as one document.
pub fn combined(reports: &[Report]) -> Document {
    let sets: Vec<_> = reports.iter().flat_map(Report::launches).collect();
    Document {
        glossary: glossary(&sets),
        ..sections(reports, true)
    }
}

/// As [`combined`], but quicker for a long record, to render as text or Markdown.
pub fn combined_without_charts(reports: &[Report]) -> Document {
    sections(reports, false)
}

fn sections(reports: &[Report], with_charts: bool) -> Document {
    if let [only] = reports {
        return only.view(with_charts);
    }
    let failing = reports
        .iter()
        .filter(|report| !report.launches().iter().all(|set| set.all_completed()));
    let unaudited = reports.iter().filter(|report| {
        let sets = report.launches();
        let mut audits = sets
            .iter()
            .flat_map(|set| set.all())
            .map(|launch| &launch.record.audit);
        audits.any(|audit| audit.passed == Some(false))
    });
    let outcome = match (failing.count(), unaudited.count()) {
        (0, 0) => "Every launch completed.".into(),
        (0, count) => format!("In {count} of them, a launch failed its audit."),
        (count, _) => format!("In {count} of them, a launch did not complete."),
    };
    let answer = format!(
        "These records hold {} different workloads, each reported apart. {outcome}",
        reports.len()
    );
    let mut document = Document::new("gctest".into(), answer);
    document.blocks.extend(
        reports
            .iter()
            .map(|each| Block::Section(each.view(with_charts))),
    );
    document
}
