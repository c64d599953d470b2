//! Menus: what each lists, and what choosing an item does.

use std::path::PathBuf;
use std::sync::Arc;

use gctest_engine::Scenario;
use gctest_workload::{Profile, ProfileFile};

use crate::Color;
use crate::draw::color;
use crate::draw::list::{Row, Status};
use crate::draw::pages::Pages;
use crate::input::{Action, Key};
use crate::run_menu::ScenarioOption;
use crate::settings::Settings;
use crate::settings::field::Field;
use crate::settings::menu::{Group, memory_line};

#[derive(Debug, Clone)]
pub enum Kind {
    Main,
    Scenarios,
    /// The scenarios, to choose whose options to set.
    OptionOwners,
    Options(&'static Scenario),
    Profiles,
    Settings(Group),
    History,
    Record(PathBuf),
    Deletion(PathBuf),
}

#[derive(Debug, Clone)]
pub enum Command {
    Open(Kind),
    Run(&'static [Scenario]),
    ToggleQuick,
    ToggleRepeat,
    /// With the value that the editor starts from.
    EditOption(ScenarioOption, u64),
    SetOption(ScenarioOption, u64),
    ResetOptions(&'static Scenario),
    ChooseProfile(String),
    Edit(Field, Arc<Profile>),
    Replace(Box<Profile>),
    Reset,
    /// The whole of the settings' status, which a watch shows only in brief.
    Explain(String),
    Show(Pages),
    ShowRecord(PathBuf),
    ToggleBaseline(PathBuf),
    Delete(PathBuf),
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
            ..Row::default()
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

    pub fn mark(mut self, color: Color) -> Self {
        self.row.mark = Some(color);
        self
    }

    pub fn brief(mut self, brief: impl Into<String>) -> Self {
        self.row.brief = Some(brief.into());
        self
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
    /// Whether a watch shows six rows at once.
    pub dense: bool,
}

impl Menu {
    pub fn new(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self {
            title: title.into(),
            items,
            status: None,
            dense: false,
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
        let (profile, tone) =
            match profiles.map(|file| (settings.chosen(file), settings.current(file))) {
                None => ("unreadable".into(), color::BAD),
                Some((packed, now)) if settings.plan(now).is_err() => {
                    (format!("{} (invalid)", packed.name), color::BAD)
                }
                Some((_, now)) => (now.name.clone(), color::QUIET),
            };
        let items = vec![
            Item::new("Run", Command::Open(Kind::Scenarios))
                .detail("Run one scenario, or all of them."),
            Item::new("Profile", Command::Open(Kind::Profiles))
                .value(profile, tone)
                .detail("Choose what trees and frames allocate."),
            Item::new("Settings", Command::Open(Kind::Settings(Group::Main)))
                .detail("Edit the chosen profile."),
            Item::new("History", Command::Open(Kind::History))
                .detail("Earlier runs, and whether anything changed."),
            Item::new("Exit", Command::Close).detail("Close the app."),
        ];
        Self::new("GC test", items)
    }

    pub fn profiles(settings: &Settings, file: &ProfileFile) -> Self {
        let items = file.profiles().iter().map(|packed| {
            let is_chosen = packed == settings.chosen(file);
            let profile = if is_chosen {
                settings.current(file)
            } else {
                settings.edited(packed)
            };
            let memory = settings
                .plan(profile)
                .map_or_else(|error| error.to_string(), |plan| memory_line(&plan));
            let purpose = file.purpose(&packed.name).unwrap_or_default();
            let (mark, tone) = match (is_chosen, settings.plan(profile)) {
                (_, Err(_)) => ("invalid", color::BAD),
                (true, _) => ("chosen", color::GOOD),
                (false, _) => ("", color::GOOD),
            };
            Item::new(&profile.name, Command::ChooseProfile(packed.name.clone()))
                .value(mark, tone)
                .detail(format!("{purpose}\n{memory}").trim())
        });
        Self::new("Profile", items.collect())
    }
}
