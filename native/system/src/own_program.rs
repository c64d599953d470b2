//! Starting this program again.

use std::path::PathBuf;
use std::{env, io};

/// On Linux it still leads to this build after an upgrade has replaced the file.
pub fn path() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    Ok(match cfg!(target_os = "linux") && !path.exists() {
        true => "/proc/self/exe".into(),
        false => path,
    })
}
