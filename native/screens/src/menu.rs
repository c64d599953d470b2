//! Menus: what each lists, and what choosing an item does.

use std::path::PathBuf;
use std::sync::Arc;

use gctest_engine::scenarios::{self, Scenario};
use gctest_workload::{Profile, ProfileFile};

use crate::Color;
use crate::draw::color;
use crate::draw::list::{Row, Status};
use crate::input::{Action, Key};
use crate::settings::Settings;
use crate::settings::field::Field;
use crate::settings::menu::{Group, memory_line};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Main,
    Scenarios,
    Profiles,
    Settings(Group),
    History,
}

#[derive(Debug, Clone)]
pub enum Command {
    Open(Kind),
    Run(&'static [Scenario]),
    ToggleQuick,
    ChooseProfile(String),
    Edit(Field, Arc<Profile>),
    Replace(Box<Profile>),
    Reset,
    /// The whole of the settings' status, which a watch shows only in brief.
    Explain(String),
    ShowRecord(PathBuf),
    Close,
}

pub struct Item {
    pub row: Row,
    pub command: Command,
}

impl Item {
    pub fn new(name: impl Into<String>, command: Command) -> Self {
        let value = if matches!(command, Command::Open(_)) {
            "›"
        } else {
            ""
        }
        .into();
        let row = Row {
            name: name.into(),
            value,
            value_color: color::QUIET,
            detail: String::new(),
        };
        Self { row, command }
    }

    pub fn value(mut self, value: impl Into<String>, color: Color) -> Self {
        (self.row.value, self.row.value_color) = (value.into(), color);
        self
    }

    pub fn switch(self, on: bool) -> Self {
        if on {
            self.value("on", color::GOOD)
        } else {
            self.value("off", color::QUIET)
        }
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.row.detail = detail.into();
        self
    }
}

/// Never empty.
pub struct Menu {
    pub title: String,
    pub items: Vec<Item>,
    pub status: Option<Status>,
}

impl Menu {
    pub fn new(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self {
            title: title.into(),
            items,
            status: None,
        }
    }

    /// Moves `focus`, and gives the command of an item that was chosen.
    pub fn apply(&self, focus: &mut usize, action: Action) -> Option<Command> {
        let (target, chosen) = match action {
            Action::Key(Key::Up) => (focus.saturating_sub(1), false),
            Action::Key(Key::Down) => (*focus + 1, false),
            Action::Turn(step) => (focus.saturating_add_signed(step), false),
            Action::Pick(index) => (index, true),
            Action::Key(key) => (*focus, key == Key::Ok),
        };
        *focus = target.min(self.items.len() - 1);
        chosen.then(|| self.items[*focus].command.clone())
    }

    /// `profiles` is `None` when the profile file was refused.
    pub fn main(settings: &Settings, profiles: Option<&ProfileFile>) -> Self {
        let profile = profiles.map_or("unreadable", |file| &settings.chosen(file).name);
        let items = vec![
            Item::new("Run", Command::Open(Kind::Scenarios))
                .detail("Run one scenario, or all of them."),
            Item::new("Profile", Command::Open(Kind::Profiles))
                .value(profile, color::QUIET)
                .detail("Choose what trees and frames allocate."),
            Item::new("Settings", Command::Open(Kind::Settings(Group::Main)))
                .detail("Edit the chosen profile."),
            Item::new("History", Command::Open(Kind::History))
                .detail("Earlier runs, and how each differed from the last."),
            Item::new("Exit", Command::Close).detail("Close the app."),
        ];
        Self::new("GC test", items)
    }

    pub fn scenarios(settings: &Settings) -> Self {
        let one = |scenario: &'static Scenario| {
            Item::new(scenario.name, Command::Run(std::slice::from_ref(scenario)))
                .detail(scenario.summary)
        };
        let mut items: Vec<_> = scenarios::ALL.iter().map(one).collect();
        items
            .push(Item::new("All", Command::Run(scenarios::ALL)).detail("Every scenario in turn."));
        items.push(
            Item::new("Quick runs", Command::ToggleQuick)
                .switch(settings.quick())
                .detail("Scales every scenario down to a few seconds, as suits a watch."),
        );
        Self::new("Run", items)
    }

    pub fn profiles(settings: &Settings, file: &ProfileFile) -> Self {
        let items = file.profiles().iter().map(|packed| {
            let profile = settings.edited(packed);
            let memory = settings
                .plan(profile)
                .map_or_else(|error| error.to_string(), |plan| memory_line(&plan));
            let purpose = file.purpose(&packed.name).unwrap_or_default();
            let mark = if packed == settings.chosen(file) {
                "chosen"
            } else {
                ""
            };
            Item::new(&profile.name, Command::ChooseProfile(packed.name.clone()))
                .value(mark, color::GOOD)
                .detail(format!("{purpose}\n{memory}").trim())
        });
        Self::new("Profile", items.collect())
    }
}
