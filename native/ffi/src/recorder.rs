//! The recorder inside the user's own app.

use std::io::Write;
use std::sync::Arc;

use gctest_engine::observe::Ending;
use gctest_session::{RecordedApp, Tizen};
use interoptopus::ffi_function;
use interoptopus::patterns::string::AsciiPointer;

use crate::abi::{HANDLES, Status, export, required, text};
use crate::runtime::runtime_of;

/// Starts recording this process, whose entry assembly is `name`. On a desktop, `data_folder` is empty.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_recorder_start(
    runtime: u64,
    name: AsciiPointer,
    data_folder: AsciiPointer,
    bin_folder: AsciiPointer,
    model: AsciiPointer,
    version: AsciiPointer,
    recorder: Option<&mut u64>,
) -> Status {
    export(|| {
        let (handle, name) = (required(recorder, "recorder")?, text(&name, "name")?);
        let device = Tizen {
            data_folder: text(&data_folder, "data_folder")?.into(),
            bin_folder: text(&bin_folder, "bin_folder")?.into(),
            model: text(&model, "model")?.into(),
            version: text(&version, "version")?.into(),
        };
        let device = Some(device).filter(|device| !device.data_folder.as_os_str().is_empty());
        let app = RecordedApp::start(runtime_of(runtime)?, name, device)?;
        *handle = HANDLES.insert(Arc::new(app))?;
        Ok(())
    })
}

/// Names this moment. Any thread may call it.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_recorder_mark(recorder: u64, name: AsciiPointer) -> Status {
    export(|| {
        HANDLES
            .get::<RecordedApp>(recorder)?
            .mark(text(&name, "name")?);
        Ok(())
    })
}

/// Ends the recording, saves it and frees the handle. `exception` is empty unless the app is crashing.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_recorder_stop(recorder: u64, exception: AsciiPointer) -> Status {
    export(|| {
        let ending = match text(&exception, "exception")? {
            "" => Ending::Exited,
            exception => Ending::Crashed(exception.chars().take(1000).collect()),
        };
        let app = HANDLES.get::<RecordedApp>(recorder)?;
        HANDLES.free::<RecordedApp>(recorder)?;
        if let Some(file) = app.finish(ending)? {
            let _ = writeln!(std::io::stderr(), "gctest: saved {}", file.display());
        }
        Ok(())
    })
}
