//! The app's screens: input goes in, and boxes and labels come out.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gctest_record::SystemEventKind;
use gctest_screens::{Align, App, Display, Input, Key, Rect, Setup};
use interoptopus::patterns::string::AsciiPointer;
use interoptopus::{ffi_function, ffi_type};

use crate::abi::{CallError, HANDLES, Status, export, required, text};
use crate::runtime::runtime_of;

/// What `gctest_app_event` passes on.
#[ffi_type]
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub enum AppEvent {
    Tick = 0,
    /// `x` is the bezel's steps, clockwise.
    Turn = 1,
    Press = 2,
    Release = 3,
    LowMemory = 4,
    Paused = 5,
    Resumed = 6,
    /// The window's request to keep the display on was refused.
    DisplayRefused = 7,
}

/// The screen as a whole. A flag is 0 or 1.
#[ffi_type]
#[repr(C)]
pub struct AppFrame {
    pub boxes: u32,
    pub labels: u32,
    /// The app needs ticks, and the display must stay on.
    pub running: u32,
    pub closed: u32,
}

/// A box or a label, in pixels from the top left.
#[ffi_type]
#[repr(C)]
#[derive(Default)]
pub struct AppItem {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
    /// 0xRRGGBB
    pub color: u32,
    pub font_pixels: i32,
    /// 0 left, 1 centre, 2 right.
    pub align: i32,
    /// In UTF-16 code units.
    pub text_length: i32,
}

impl AppItem {
    fn new(rect: Rect, color: u32) -> Self {
        Self {
            x: rect.x,
            y: rect.y,
            width: rect.width,
            height: rect.height,
            color,
            ..Self::default()
        }
    }
}

fn with_app(handle: u64, body: impl FnOnce(&mut App) -> Result<(), CallError>) -> Status {
    export(|| {
        let app = HANDLES.get::<Mutex<App>>(handle)?;
        let mut app = app
            .lock()
            .map_err(|_| CallError(Status::Panic, "an earlier call panicked".into()))?;
        body(&mut app)
    })
}

fn item<T>(items: &[T], index: u32) -> Result<&T, CallError> {
    items
        .get(index as usize)
        .ok_or_else(|| CallError::bad_argument(format!("the frame has no item {index}")))
}

/// Starts the app on a window of this size. `model` and `tizen_version` are empty if unknown.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_open(
    runtime: u64,
    width: u32,
    height: u32,
    resource_folder: AsciiPointer,
    data_folder: AsciiPointer,
    model: AsciiPointer,
    tizen_version: AsciiPointer,
    app: Option<&mut u64>,
) -> Status {
    export(|| {
        let handle = required(app, "app")?;
        if ![width, height]
            .iter()
            .all(|side| (1..=u16::MAX.into()).contains(side))
        {
            return Err(CallError::bad_argument(format!(
                "a window cannot be {width} by {height} pixels"
            )));
        }
        let (model, version) = (
            text(&model, "model")?,
            text(&tizen_version, "tizen_version")?,
        );
        let result_folder = std::env::var_os(gctest_session::RESULT_FOLDER_VARIABLE);
        let setup = Setup {
            display: Display { width, height },
            profile_file: Path::new(text(&resource_folder, "resource_folder")?).join("profile.xml"),
            data_folder: text(&data_folder, "data_folder")?.into(),
            result_folder: result_folder.map_or_else(gctest_session::default_folder, PathBuf::from),
            launch_folder: gctest_remote::LaunchFile::folder(),
            device: (!model.is_empty() && !version.is_empty())
                .then(|| (model.into(), version.into())),
            runtime: Some(runtime_of(runtime)?),
        };
        gctest_session::log::to_dlog();
        *handle = HANDLES.insert(Arc::new(Mutex::new(App::new(setup))))?;
        Ok(())
    })
}

/// Passes on a key, by NUI's name for it, that went down (`down` is 1) or came up (0) at the event's own time.
/// From these the app tells a held key from one that is pressed again. It ignores keys it has no use for.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_key_event(
    app: u64,
    name: AsciiPointer,
    down: u32,
    time_ms: u32,
) -> Status {
    with_app(app, |app| {
        if let Some(key) = Key::named(text(&name, "name")?) {
            app.handle(match down {
                0 => Input::KeyUp { key, time_ms },
                _ => Input::KeyDown { key, time_ms },
            });
        }
        Ok(())
    })
}

/// Call this when the frame that a tick gave is on the views. `next_tick_ms` gets the time until the
/// next tick is due, or 0 if the ordinary pace will do.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_drawn(app: u64, next_tick_ms: Option<&mut u32>) -> Status {
    with_app(app, |app| {
        // Rounded up, since a tick that comes early finds no frame due.
        *required(next_tick_ms, "next_tick_ms")? =
            app.drawn().map_or(0, |wait| wait.as_millis() as u32 + 1);
        Ok(())
    })
}

/// `kind` is an `AppEvent`, taken as a number so that an unknown one is an error code.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_event(app: u64, kind: u32, x: i32, y: i32) -> Status {
    let inputs = [
        (AppEvent::Tick, Input::Tick),
        (AppEvent::Turn, Input::Turn(x)),
        (AppEvent::Press, Input::Press { x, y }),
        (AppEvent::Release, Input::Release { x, y }),
        (
            AppEvent::LowMemory,
            Input::System(SystemEventKind::LowMemory),
        ),
        (AppEvent::DisplayRefused, Input::DisplayRefused),
        (AppEvent::Paused, Input::System(SystemEventKind::Paused)),
        (AppEvent::Resumed, Input::System(SystemEventKind::Resumed)),
    ];
    with_app(app, |app| {
        let known = inputs.into_iter().find(|&(event, _)| event as u32 == kind);
        let unknown = || CallError::bad_argument(format!("unknown event {kind}"));
        app.handle(known.ok_or_else(unknown)?.1);
        Ok(())
    })
}

/// Describes the screen. It changes only with a key or an event.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_frame(app: u64, frame: Option<&mut AppFrame>) -> Status {
    with_app(app, |app| {
        *required(frame, "frame")? = AppFrame {
            boxes: app.frame().boxes.len() as u32,
            labels: app.frame().labels.len() as u32,
            running: app.is_running().into(),
            closed: app.is_closed().into(),
        };
        Ok(())
    })
}

/// One of the frame's boxes. Later ones lie above earlier ones.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_box(app: u64, index: u32, place: Option<&mut AppItem>) -> Status {
    with_app(app, |app| {
        let block = item(&app.frame().boxes, index)?;
        *required(place, "place")? = AppItem::new(block.rect, block.color);
        Ok(())
    })
}

/// One of the frame's labels, which lie above the boxes. Its text is cut to `capacity` code units.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn gctest_app_label(
    app: u64,
    index: u32,
    place: Option<&mut AppItem>,
    utf16: *mut u16,
    capacity: u32,
) -> Status {
    with_app(app, |app| {
        let (label, place) = (item(&app.frame().labels, index)?, required(place, "place")?);
        let buffer = required((!utf16.is_null()).then_some(utf16), "utf16")?;
        let units: Vec<u16> = label.text.encode_utf16().take(capacity as usize).collect();
        // SAFETY: the caller's buffer has room for `capacity` code units, and these are no more.
        unsafe { buffer.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
        let align = match label.align {
            Align::Left => 0,
            Align::Center => 1,
            Align::Right => 2,
        };
        let text_length = units.len() as i32;
        *place = AppItem {
            font_pixels: label.font_pixels,
            align,
            text_length,
            ..AppItem::new(label.rect, label.color)
        };
        Ok(())
    })
}

/// Frees the handle. A run that is under way is cancelled, and its record saved before this returns.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_app_close(app: u64) -> Status {
    export(|| Ok(HANDLES.free::<Mutex<App>>(app).map(drop)?))
}
