//! What the menus list, and what choosing from them does.

use std::path::Path;

use gctest_workload::Profile;

use super::{App, Edited, Screen};
use crate::draw::pages::Pages;
use crate::menu::{Command, Kind, Menu};
use crate::run_menu::Planner;
use crate::runs::{Origin, Runs};
use crate::{history, result, settings};

impl App {
    pub(super) fn obey(&mut self, command: Command) {
        match command {
            Command::Open(kind) => return self.open_menu(kind),
            Command::Run(scenarios) => {
                return match self.planner().works(scenarios) {
                    Ok(works) => self
                        .screens
                        .push(Screen::Running(Runs::new(works, Origin::Menu))),
                    Err(message) => self.refuse(message, Origin::Menu),
                };
            }
            Command::Close => return self.close_screen(),
            Command::Explain(words) => return self.say("Check", &words),
            Command::Show(pages) => return self.screens.push(Screen::Pages(pages, None)),
            Command::ShowRecord(path) => {
                let round = self.canvas.round;
                let pages = match history::load(&path) {
                    Ok(record) => result::pages(&record, &[], round),
                    Err(message) => Pages::message(round, "Damaged file", &message),
                };
                return self.screens.push(Screen::Pages(pages, Some(path)));
            }
            Command::Edit(field, profile) => {
                let digits = field.digits(&profile);
                return self
                    .screens
                    .push(Screen::Editor(Edited::Field(field, profile), digits));
            }
            Command::EditOption(option, value) => {
                return self
                    .screens
                    .push(Screen::Editor(Edited::Option(option), option.digits(value)));
            }
            Command::Delete(path) => return self.delete(&path),
            Command::ToggleBaseline(path) => {
                let baselines = history::with_baseline_toggled(&path, self.settings.baselines());
                self.settings.set_baselines(baselines);
                return self.return_to_history();
            }
            Command::ChooseProfile(name) => {
                self.settings.choose(&name);
                self.screens.pop();
            }
            Command::ToggleQuick => self.settings.toggle_quick(),
            Command::ToggleRepeat => self.settings.toggle_repeat(),
            Command::SetOption(option, value) => {
                self.settings.set_option(
                    option.scenario.name,
                    option.spec.name,
                    option.spell(value),
                );
            }
            Command::ResetOptions(scenario) => self.settings.reset_options(scenario.name),
            Command::Replace(profile) => self.edit(*profile),
            Command::Reset => {
                if let Ok(file) = &self.profiles {
                    self.settings.reset(file);
                }
            }
        }
        self.refresh_menu();
    }

    fn edit(&mut self, profile: Profile) {
        if let Ok(file) = &self.profiles {
            self.settings.edit(file, profile);
        }
    }

    fn delete(&mut self, path: &Path) {
        let deleted = self.setup.delete_record(path);
        self.return_to_history();
        if let Err(error) = deleted {
            self.say(
                "Not deleted",
                &format!("{}: {error}", history::file_name(path)),
            );
        }
    }

    /// Reads it again, and keeps the focus where it was.
    fn return_to_history(&mut self) {
        while let Some(screen) = self.screens.pop() {
            if let Screen::Menu {
                kind: Some(Kind::History),
                focus: earlier,
                ..
            } = screen
            {
                self.open_menu(Kind::History);
                if let Some(Screen::Menu { menu, focus, .. }) = self.screens.last_mut() {
                    *focus = earlier.min(menu.items.len() - 1);
                }
                return;
            }
        }
    }

    pub(super) fn planner(&self) -> Planner<'_> {
        let profile = self
            .profiles
            .as_ref()
            .map(|file| self.settings.current(file));
        Planner::new(&self.settings, profile.map_err(String::as_str))
    }

    pub(super) fn open_main_menu(&mut self) {
        self.open_menu(Kind::Main);
        let lost_choice = || self.settings.lost_choice(self.profiles.as_ref().ok()?);
        if let Some(trouble) = self.settings.trouble().or_else(lost_choice) {
            self.say("Settings", &trouble);
        }
    }

    pub(super) fn open_menu(&mut self, kind: Kind) {
        match self.menu(&kind) {
            Ok(menu) => self.screens.push(Screen::Menu {
                kind: Some(kind),
                menu,
                focus: 0,
            }),
            Err(message) => self.say("Nothing to show", &message),
        }
    }

    pub(super) fn close_screen(&mut self) {
        self.screens.pop();
        self.refresh_menu();
    }

    /// Shows changed settings. The history is slow to read, so it is read only when it changes.
    fn refresh_menu(&mut self) {
        if let Some(Screen::Menu {
            kind: Some(kind), ..
        }) = self.screens.last()
            && !matches!(kind, Kind::History)
            && let Ok(fresh) = self.menu(kind)
            && let Some(Screen::Menu { menu, focus, .. }) = self.screens.last_mut()
        {
            (*focus, *menu) = ((*focus).min(fresh.items.len() - 1), fresh);
        }
    }

    fn menu(&self, kind: &Kind) -> Result<Menu, String> {
        let (settings, profiles) = (&self.settings, self.profiles.as_ref());
        Ok(match kind {
            Kind::Main => Menu::main(settings, profiles.ok()),
            Kind::Scenarios => self.planner().scenarios(),
            Kind::OptionOwners => self.planner().option_owners(),
            Kind::Options(scenario) => self.planner().options(scenario),
            Kind::Profiles => Menu::profiles(settings, profiles?),
            Kind::Settings(group) => {
                settings::menu::menu(settings, settings.current(profiles?), *group)
            }
            Kind::History => history::menu(
                &self.setup.records_folder(),
                settings.baselines(),
                self.canvas.round,
            )?,
            Kind::Record(path) => history::record_menu(path, settings.baselines()),
            Kind::Deletion(path) => history::deletion_menu(path),
        })
    }
}
