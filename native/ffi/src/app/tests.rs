//! The exports, called wrongly and from several threads.

use std::ffi::CString;
use std::{ptr, thread};

use super::*;
use crate::runtime::{ManagedCall, gctest_runtime_create};

fn pointer(text: &[u8]) -> AsciiPointer<'_> {
    AsciiPointer::from_slice_with_nul(text).unwrap()
}

fn open(runtime: u64, width: u32, folder: AsciiPointer, app: Option<&mut u64>) -> Status {
    gctest_app_open(
        runtime,
        width,
        360,
        folder,
        pointer(b"\0"),
        pointer(b"\0"),
        pointer(b"\0"),
        app,
    )
}

fn runtime() -> u64 {
    let mut runtime = 0;
    assert_eq!(
        gctest_runtime_create(pointer(b"\0"), ManagedCall::default(), Some(&mut runtime)),
        Status::Ok
    );
    runtime
}

/// An app with no profile file, which shows a message and runs nothing.
fn idle_app() -> u64 {
    let folder = CString::new(env!("CARGO_MANIFEST_DIR")).unwrap();
    let mut app = 0;
    assert_eq!(
        open(
            runtime(),
            360,
            pointer(folder.as_bytes_with_nul()),
            Some(&mut app)
        ),
        Status::Ok
    );
    app
}

fn label(app: u64, index: u32, text: &mut [u16]) -> (Status, i32) {
    let mut place = AppItem::default();
    // SAFETY: the capacity is the slice's.
    let status = unsafe {
        gctest_app_label(
            app,
            index,
            Some(&mut place),
            text.as_mut_ptr(),
            text.len() as u32,
        )
    };
    (status, place.text_length)
}

#[test]
fn bad_arguments_open_no_app() {
    let (ready, folder) = (runtime(), || pointer(b"res\0"));
    let mut app = 0;
    assert_eq!(open(ready, 360, folder(), None), Status::NullPointer);
    assert_eq!(
        open(ready, 360, AsciiPointer::default(), Some(&mut app)),
        Status::NullPointer
    );
    assert_eq!(
        open(ready, 360, pointer(b"\xff\0"), Some(&mut app)),
        Status::InvalidUtf8
    );
    assert_eq!(
        open(ready, 0, folder(), Some(&mut app)),
        Status::BadArgument
    );
    assert_eq!(open(0, 360, folder(), Some(&mut app)), Status::StaleHandle);
    assert_eq!(app, 0);
}

#[test]
fn bad_arguments_to_an_open_app_are_error_codes() {
    let app = idle_app();
    assert_eq!(
        gctest_app_key_event(app, AsciiPointer::default(), 1, 0),
        Status::NullPointer
    );
    assert_eq!(
        gctest_app_key_event(app, pointer(b"\xff\0"), 1, 0),
        Status::InvalidUtf8
    );
    assert_eq!(gctest_app_event(app, 99, 0, 0), Status::BadArgument);
    assert_eq!(gctest_app_frame(app, None), Status::NullPointer);
    assert_eq!(gctest_app_box(app, 0, None), Status::NullPointer);
    assert_eq!(
        gctest_app_box(app, 999, Some(&mut AppItem::default())),
        Status::BadArgument
    );
    // SAFETY: a null buffer is allowed, and refused.
    let status =
        unsafe { gctest_app_label(app, 0, Some(&mut AppItem::default()), ptr::null_mut(), 9) };
    assert_eq!(status, Status::NullPointer);

    let mut text = [0; 3];
    assert_eq!(label(app, 0, &mut text[..2]), (Status::Ok, 2));
    assert_eq!(String::from_utf16_lossy(&text), "Me\0");
}

#[test]
fn several_threads_may_call_at_once_and_a_closed_handle_is_stale() {
    let app = idle_app();
    thread::scope(|scope| {
        for kind in [
            AppEvent::Turn,
            AppEvent::Press,
            AppEvent::Release,
            AppEvent::Tick,
        ] {
            scope.spawn(move || {
                for corner in [i32::MIN, i32::MAX].repeat(50) {
                    assert_eq!(
                        gctest_app_event(app, kind as u32, corner, corner),
                        Status::Ok
                    );
                    assert_eq!(label(app, 0, &mut [0; 64]).0, Status::Ok);
                }
            });
        }
    });
    assert_eq!(gctest_app_close(app), Status::Ok);
    assert_eq!(gctest_app_close(app), Status::StaleHandle);
    assert_eq!(
        gctest_app_key_event(app, pointer(b"Up\0"), 1, 0),
        Status::StaleHandle
    );
    assert_eq!(gctest_app_frame(runtime(), None), Status::StaleHandle);
}
