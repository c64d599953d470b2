//! A caller's mistakes give status codes.

use std::ffi::{CStr, c_char};
use std::{ptr, thread};

use gctest::Status;
use gctest::abi::{gctest_last_error, gctest_set_error};
use gctest::runtime::*;
use interoptopus::patterns::string::AsciiPointer;

fn create_with(names: *const c_char, runtime: Option<&mut u64>) -> Status {
    gctest_runtime_create(c_string(names), ManagedCall::default(), runtime)
}

fn create() -> u64 {
    let mut runtime = 0;
    assert_eq!(create_with(c"".as_ptr(), Some(&mut runtime)), Status::Ok);
    runtime
}

fn c_string(pointer: *const c_char) -> AsciiPointer<'static> {
    // SAFETY: the type is a transparent `const char *`, and the tests pass null or a literal.
    unsafe { std::mem::transmute(pointer) }
}

fn describe(runtime: u64, key: &'static CStr, value: &'static CStr) -> Status {
    gctest_runtime_describe(runtime, c_string(key.as_ptr()), c_string(value.as_ptr()))
}

fn report_event(runtime: u64, fields: Option<&[u64; 1]>) -> Status {
    // SAFETY: the pointer is null, or has the one field.
    unsafe {
        gctest_runtime_report_event(
            runtime,
            2,
            0,
            0,
            fields.map_or(ptr::null(), |fields| fields.as_ptr()),
            1,
        )
    }
}

fn last_error(capacity: usize) -> String {
    let mut buffer = vec![0xAA; capacity];
    // SAFETY: the buffer has `capacity` bytes.
    let status = unsafe { gctest_last_error(buffer.as_mut_ptr(), capacity as u32) };
    assert_eq!(status, Status::Ok);
    CStr::from_bytes_until_nul(&buffer)
        .unwrap()
        .to_str()
        .unwrap()
        .into()
}

#[test]
fn null_pointers() {
    let runtime = create();
    for status in [
        create_with(ptr::null(), Some(&mut 0)),
        create_with(c"".as_ptr(), None),
        gctest_runtime_describe(runtime, c_string(ptr::null()), c_string(c"8".as_ptr())),
        gctest_set_error(c_string(ptr::null())),
        report_event(runtime, None),
        // SAFETY: null is allowed.
        unsafe { gctest_last_error(ptr::null_mut(), 10) },
    ] {
        assert_eq!(status, Status::NullPointer);
    }
    assert_eq!(last_error(100), "buffer is null");
}

#[test]
fn bad_text() {
    let runtime = create();
    assert_eq!(describe(runtime, c"version", c"\xff"), Status::InvalidUtf8);
    assert_eq!(describe(runtime, c"colour", c"red"), Status::BadArgument);
    assert_eq!(gctest_set_error(c_string(c"aé".as_ptr())), Status::Ok);
    assert_eq!([1, 3, 4].map(last_error), ["", "a", "aé"]);
}

#[test]
fn stale_and_forged_handles() {
    let freed = create();
    assert_eq!(gctest_runtime_free(freed), Status::Ok);
    let _may_reuse_its_slot = create();
    for runtime in [freed, 0, u64::MAX] {
        for status in [
            gctest_runtime_free(runtime),
            describe(runtime, c"version", c"8"),
            report_event(runtime, Some(&[1])),
            gctest_host_serve(runtime),
        ] {
            assert_eq!(status, Status::StaleHandle);
        }
    }
}

#[test]
fn of_several_threads_one_frees_a_handle() {
    for _ in 0..100 {
        let runtime = create();
        let racers = [(); 4].map(|()| {
            thread::spawn(move || {
                (
                    describe(runtime, c"version", c"8"),
                    gctest_runtime_free(runtime),
                )
            })
        });
        let statuses = racers.map(|racer| racer.join().unwrap());
        assert_eq!(
            statuses
                .iter()
                .filter(|(_, freed)| *freed == Status::Ok)
                .count(),
            1
        );
        assert!(
            statuses
                .iter()
                .flat_map(|&(used, freed)| [used, freed])
                .all(|status| matches!(status, Status::Ok | Status::StaleHandle))
        );
    }
}
