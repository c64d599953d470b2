//! What the user and the platform do, and what that means to a screen.

/// An event from the toolkit. Positions are pixels from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// A whole press.
    Key(Key),
    /// Comes again and again while the key is held. `time_ms` is the event's own time.
    KeyDown {
        key: Key,
        time_ms: u32,
    },
    KeyUp {
        key: Key,
        time_ms: u32,
    },
    /// The window's request to keep the display on was refused.
    DisplayRefused,
    /// The bezel or a wheel; clockwise is positive.
    Turn(i32),
    Press {
        x: i32,
        y: i32,
    },
    Release {
        x: i32,
        y: i32,
    },
    /// The UI thread's timer.
    Tick,
    System(gctest_record::SystemEventKind),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Up,
    Down,
    Left,
    Right,
    Ok,
    Back,
    Exit,
}

impl Key {
    /// The key that NUI calls `name`, if the app has a use for it.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "Up" => Self::Up,
            "Down" => Self::Down,
            "Left" => Self::Left,
            "Right" => Self::Right,
            "Return" | "Select" | "KP_Enter" => Self::Ok,
            "XF86Back" | "XF86Stop" | "Escape" => Self::Back,
            "XF86Exit" => Self::Exit,
            _ => return None,
        })
    }
}

/// Tells a new press of OK or Back from the repeats of a held one.
#[derive(Default)]
pub(crate) struct Repeats {
    /// The key that last went down, and when.
    down: Option<(Key, u32)>,
    up_at_ms: Option<u32>,
}

impl Repeats {
    /// Longer than any wait for a first repeat. After it, the key's release is taken as lost.
    const LOST_MS: u32 = 1500;

    /// Arrows repeat, so that holding one scrolls.
    pub fn counts(&mut self, key: Key, time_ms: u32) -> bool {
        let repeats = match (self.down.replace((key, time_ms)), self.up_at_ms.take()) {
            (Some((held, at_ms)), None) => {
                held == key && time_ms.wrapping_sub(at_ms) < Self::LOST_MS
            }
            // X11 repeats a key by lifting it and pressing it in the same instant.
            (Some((held, at_ms)), Some(up_ms)) => held == key && up_ms == time_ms && up_ms != at_ms,
            (None, _) => false,
        };
        !(repeats && matches!(key, Key::Ok | Key::Back))
    }

    pub fn lift(&mut self, key: Key, time_ms: u32) {
        if self.down.is_some_and(|(held, _)| held == key) {
            self.up_at_ms = Some(time_ms);
        }
    }
}

/// An input as a screen sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Key(Key),
    /// One step of the bezel: 1 or -1.
    Turn(isize),
    /// A tap on a row or a digit.
    Pick(usize),
}

impl Action {
    /// A swipe drags the content along, so it acts as the opposite arrow.
    pub fn swipe(dx: i32, dy: i32) -> Self {
        Self::Key(
            match (dx.unsigned_abs() > dy.unsigned_abs(), dx < 0, dy < 0) {
                (true, true, _) => Key::Right,
                (true, false, _) => Key::Left,
                (false, _, true) => Key::Down,
                (false, _, false) => Key::Up,
            },
        )
    }
}
