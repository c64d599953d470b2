//! What the user and the platform do, and what that means to a screen.

/// An event from the toolkit. Positions are pixels from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Key(Key),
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
