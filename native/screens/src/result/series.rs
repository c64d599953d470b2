//! Several runs on one page, a line for each.

use gctest_report::Answer;
use gctest_session::Outcome;

use crate::draw::list::Status;
use crate::draw::pages::Pages;
use crate::draw::{answer, color};
use crate::menu::{Command, Item, Menu};

/// What is kept of a run that has ended. Its whole record would add to the next run's memory.
pub struct Ended {
    scenario: String,
    answer: Answer,
    saved: bool,
    pub pages: Pages,
}

impl Ended {
    pub fn new(
        Outcome {
            record, problems, ..
        }: &Outcome,
        round: bool,
    ) -> Self {
        Self {
            scenario: record.scenario.clone(),
            answer: Answer::of(record),
            saved: problems.is_empty(),
            pages: super::pages(record, problems, round),
        }
    }
}

pub fn menu(runs: Vec<Ended>, round: bool) -> Menu {
    let repeated = runs.iter().all(|run| run.scenario == runs[0].scenario);
    let title = if repeated { &runs[0].scenario } else { "All" }.to_owned();
    let unsaved = runs.iter().any(|run| !run.saved).then(|| Status {
        brief: "Not all were saved".into(),
        full: "Not all were saved. Their warnings say why.".into(),
        color: color::CAUTION,
    });
    let status = unsaved.or_else(|| spread(&runs).filter(|_| repeated));
    let item = |(number, run): (usize, Ended)| {
        let Answer {
            figure,
            caption,
            grade,
            sentence,
            ..
        } = run.answer;
        let name = if repeated {
            format!("Run {number}")
        } else {
            run.scenario
        };
        let value = if round {
            figure
        } else {
            format!("{figure} {caption}").trim_end().into()
        };
        let word = answer::word(grade);
        Item::new(name, Command::Show(run.pages))
            .value(value, color::of(grade))
            .mark(color::of(grade))
            .detail(format!("{word}.\n{sentence}"))
            .brief(format!("{caption}\n{word}"))
    };
    Menu {
        status,
        dense: true,
        ..Menu::new(title, (1..).zip(runs).map(item).collect())
    }
}

fn spread(runs: &[Ended]) -> Option<Status> {
    let mut answers: Vec<_> = runs
        .iter()
        .filter_map(|run| Some((run.answer.value?, &run.answer)))
        .collect();
    let caption = answers.first()?.1.caption;
    answers.retain(|(_, answer)| answer.caption == caption);
    answers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [best, middle, worst] =
        [0, (answers.len() - 1) / 2, answers.len() - 1].map(|at| answers[at].1);
    Some(Status {
        brief: format!("Median {}", middle.figure),
        full: format!(
            "Median: {} {caption}.\nBest: {}.\nWorst: {}.",
            middle.figure, best.figure, worst.figure
        ),
        color: color::of(middle.grade),
    })
}
