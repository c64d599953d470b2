//! The stack of screens, and how each input changes it.

use std::sync::Arc;

use gctest_engine::{Choices, Scenario, cpu_count};
use gctest_record::SystemEventKind;
use gctest_remote::{Server, State};
use gctest_session::Outcome;
use gctest_workload::{Profile, ProfileFile};

use crate::draw::digits::Digits;
use crate::draw::pages::Pages;
use crate::draw::{Canvas, list};
use crate::input::{Action, Input, Key};
use crate::menu::{Command, Kind, Menu};
use crate::runs::{self, Origin, Runs};
use crate::settings::field::Field;
use crate::settings::{self, Settings};
use crate::{Frame, Setup, history, result, start};

enum Screen {
    Running(Runs),
    Pages(Pages),
    Menu {
        kind: Kind,
        menu: Menu,
        focus: usize,
    },
    Editor {
        field: Field,
        digits: Digits,
        profile: Arc<Profile>,
    },
}

/// Dropping it cancels a run and waits until the partial record is saved.
pub struct App {
    setup: Setup,
    profiles: Result<ProfileFile, String>,
    settings: Settings,
    server: Option<Server>,
    /// The last is shown. With none left, the app is closed.
    screens: Vec<Screen>,
    canvas: Canvas,
    pressed_at: Option<(i32, i32)>,
    hidden: bool,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        let mut app = Self {
            profiles: setup.profiles(),
            settings: Settings::load(&setup.data_folder, cpu_count()),
            server: None,
            screens: Vec::new(),
            canvas: Canvas::new(setup.display),
            pressed_at: None,
            hidden: false,
            setup,
        };
        match start::first_runs(
            &app.setup,
            app.profiles.as_ref().map_err(String::as_str),
            &mut app.server,
        ) {
            Ok(Some(runs)) => app.screens.push(Screen::Running(runs)),
            Ok(None) => app.open_main_menu(),
            Err(message) => {
                if app
                    .profiles
                    .as_ref()
                    .is_err_and(|problem| *problem == message)
                {
                    tracing::error!("Cannot get profile data");
                }
                app.refuse(message, Origin::Computer);
            }
        }
        app.redraw();
        app
    }

    pub fn frame(&self) -> &Frame {
        &self.canvas.frame
    }

    /// While this holds, the app needs ticks and the display must stay on.
    pub fn is_running(&self) -> bool {
        matches!(self.screens.last(), Some(Screen::Running(_)))
    }

    pub fn is_closed(&self) -> bool {
        self.screens.is_empty()
    }

    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Key(key) => self.act(Action::Key(key)),
            Input::Turn(0) => {}
            Input::Turn(steps) => self.act(Action::Turn(steps.signum() as isize)),
            Input::Press { x, y } => self.pressed_at = Some((x, y)),
            Input::Release { x, y } => {
                if let Some(action) = self
                    .pressed_at
                    .take()
                    .and_then(|from| self.canvas.gesture(from, (x, y)))
                {
                    self.act(action);
                }
            }
            Input::Tick => self.tick(),
            Input::System(event) => {
                if event != SystemEventKind::LowMemory {
                    self.hidden = event == SystemEventKind::Paused;
                }
                if let Some(Screen::Running(runs)) = self.screens.last() {
                    runs.note(event);
                }
            }
        }
        self.redraw();
    }

    fn act(&mut self, action: Action) {
        let Some(screen) = self.screens.last_mut() else {
            return;
        };
        match (screen, action) {
            (_, Action::Key(Key::Exit)) => self.screens.clear(),
            // As in the original, Back leaves the run that began by itself, and the app with it.
            (Screen::Running(runs), Action::Key(Key::Back)) if runs.origin == Origin::AppGrid => {
                self.screens.clear()
            }
            (Screen::Running(runs), Action::Key(Key::Back | Key::Ok)) => runs.stop(),
            (Screen::Running(_), _) => {}
            (_, Action::Key(Key::Back)) => self.close_screen(),
            (Screen::Pages(_), Action::Key(Key::Ok)) => {
                self.close_screen();
                if self.is_closed() {
                    self.open_main_menu();
                }
            }
            (Screen::Pages(pages), action) => pages.apply(action),
            (
                Screen::Editor {
                    field,
                    digits,
                    profile,
                },
                Action::Key(Key::Ok),
            ) => {
                let edited = field.set(profile, digits.value);
                self.edit(edited);
                self.close_screen();
            }
            (Screen::Editor { digits, .. }, action) => digits.apply(action),
            (Screen::Menu { menu, focus, .. }, action) => {
                if let Some(command) = menu.apply(focus, action) {
                    self.obey(command);
                }
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Open(kind) => return self.open_menu(kind),
            Command::Run(scenarios) => return self.run(scenarios),
            Command::Close => return self.close_screen(),
            Command::Explain(words) => return self.say("Check", &words),
            Command::ShowRecord(path) => {
                return match history::load(&path) {
                    Ok(record) => self.screens.push(Screen::Pages(result::pages(
                        &record,
                        &[],
                        self.canvas.round,
                    ))),
                    Err(message) => self.say("Damaged file", &message),
                };
            }
            Command::Edit(field, profile) => {
                return self.screens.push(Screen::Editor {
                    field,
                    digits: field.digits(&profile),
                    profile,
                });
            }
            Command::ChooseProfile(name) => {
                self.settings.choose(&name);
                self.screens.pop();
            }
            Command::ToggleQuick => self.settings.toggle_quick(),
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

    fn run(&mut self, scenarios: &[Scenario]) {
        let profile = self
            .profiles
            .as_ref()
            .map(|file| self.settings.current(file))
            .map_err(String::as_str);
        let choices = Choices {
            quick: self.settings.quick(),
            ..Choices::default()
        };
        match scenarios
            .iter()
            .map(|scenario| runs::request(scenario, profile, choices.clone()))
            .collect()
        {
            Ok(requests) => self
                .screens
                .push(Screen::Running(Runs::new(requests, Origin::Menu))),
            Err(message) => self.refuse(message, Origin::Menu),
        }
    }

    fn tick(&mut self) {
        let Some(Screen::Running(runs)) = self.screens.last_mut() else {
            return;
        };
        let origin = runs.origin;
        let Some(ended) = runs.tick(&self.setup, self.hidden).transpose() else {
            let fraction = runs.progress().fraction;
            return self.publish(origin, || State::Running { fraction });
        };
        self.screens.pop();
        match ended.as_deref() {
            Ok(
                [
                    Outcome {
                        record, problems, ..
                    },
                ],
            ) => {
                let json = || serde_json::to_string(record).expect("a record's keys are strings");
                self.publish(origin, || State::Finished { record: json() });
                self.screens.push(Screen::Pages(result::pages(
                    record,
                    problems,
                    self.canvas.round,
                )));
            }
            Ok(several) => {
                self.open_menu(Kind::History);
                let problems: Vec<_> = several
                    .iter()
                    .flat_map(|outcome| outcome.problems.clone())
                    .collect();
                if !problems.is_empty() {
                    self.say("Not saved", &problems.join("\n"));
                }
            }
            Err(message) => self.refuse(message.clone(), origin),
        }
    }

    fn refuse(&mut self, message: String, origin: Origin) {
        tracing::error!("{message}");
        self.say("Cannot run", &message);
        self.publish(origin, || State::Refused { message });
    }

    /// The computer hears only of the run that it ordered.
    fn publish(&self, origin: Origin, state: impl FnOnce() -> State) {
        if let (Some(server), Origin::Computer) = (&self.server, origin) {
            server.publish(state());
        }
    }

    fn say(&mut self, title: &str, words: &str) {
        self.screens.push(Screen::Pages(Pages::message(
            self.canvas.round,
            title,
            words,
        )));
    }

    fn open_main_menu(&mut self) {
        self.open_menu(Kind::Main);
        let lost_choice = || self.settings.lost_choice(self.profiles.as_ref().ok()?);
        if let Some(trouble) = self.settings.trouble().or_else(lost_choice) {
            self.say("Settings", &trouble);
        }
    }

    fn open_menu(&mut self, kind: Kind) {
        match self.menu(kind) {
            Ok(menu) => self.screens.push(Screen::Menu {
                kind,
                menu,
                focus: 0,
            }),
            Err(message) => self.say("Nothing to show", &message),
        }
    }

    fn close_screen(&mut self) {
        self.screens.pop();
        self.refresh_menu();
    }

    /// Shows changed settings. The history cannot change while it is open, and is slow to read.
    fn refresh_menu(&mut self) {
        if let Some(&Screen::Menu { kind, .. }) = self.screens.last()
            && kind != Kind::History
            && let Ok(fresh) = self.menu(kind)
            && let Some(Screen::Menu { menu, .. }) = self.screens.last_mut()
        {
            *menu = fresh;
        }
    }

    fn menu(&self, kind: Kind) -> Result<Menu, String> {
        let (settings, profiles) = (&self.settings, self.profiles.as_ref());
        Ok(match kind {
            Kind::Main => Menu::main(settings, profiles.ok()),
            Kind::Scenarios => Menu::scenarios(settings),
            Kind::Profiles => Menu::profiles(settings, profiles?),
            Kind::Settings(group) => {
                settings::menu::menu(settings, settings.current(profiles?), group)
            }
            Kind::History => history::menu(&self.setup.records_folder(), self.canvas.round)?,
        })
    }

    fn redraw(&mut self) {
        let mut canvas = Canvas::new(self.setup.display);
        match self.screens.last() {
            None => {}
            Some(Screen::Running(runs)) => {
                let hint = if runs.origin == Origin::AppGrid {
                    "OK: stop    Back: stop and exit"
                } else {
                    "OK, Back: stop"
                };
                runs.progress().draw(&mut canvas, hint);
            }
            Some(Screen::Pages(pages)) => pages.draw(
                &mut canvas,
                if self.screens.len() == 1 {
                    "Menu"
                } else {
                    "Close"
                },
            ),
            Some(Screen::Menu { menu, focus, .. }) => {
                let rows: Vec<_> = menu.items.iter().map(|item| &item.row).collect();
                list::draw(
                    &mut canvas,
                    &menu.title,
                    &rows,
                    *focus,
                    menu.status.as_ref(),
                );
            }
            Some(Screen::Editor {
                field,
                digits,
                profile,
            }) => {
                let status =
                    settings::menu::status(&self.settings, &field.set(profile, digits.value));
                digits.draw(&mut canvas, &field.title(), field.help(), &status);
            }
        }
        self.canvas = canvas;
    }
}
