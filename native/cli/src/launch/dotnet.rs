//! Finding a .NET runtime.

use std::env;
use std::path::{Path, PathBuf};

use crate::checkout;
use crate::exit::Failure;

pub const HOW_TO_GET: &str = "gctest needs .NET Core 3.0 or later. Install a runtime from \
    https://dotnet.microsoft.com/download, or name its dotnet program with --dotnet FILE.";

/// The program that `--dotnet` named, else the first of [`installed`].
pub fn find(named: Option<&Path>) -> Result<PathBuf, Failure> {
    match named {
        Some(named) => which::which(named).map_err(|_| {
            Failure::bad_input(format!(
                "--dotnet {}: there is no such program.\n{HOW_TO_GET}",
                named.display()
            ))
        }),
        None => installed()
            .next()
            .ok_or_else(|| Failure::failed(format!("no .NET runtime was found.\n{HOW_TO_GET}"))),
    }
}

/// Each `dotnet` program on this machine, in order of preference. One may appear twice.
pub fn installed() -> impl Iterator<Item = PathBuf> {
    let candidates = [
        env::var_os("DOTNET_ROOT").map(|root| Path::new(&root).join("dotnet")),
        Some("dotnet".into()),
        // Where `scripts/run` installs one.
        checkout::root().map(|root| root.join(".tools/dotnet-8/lib/dotnet/dotnet")),
        env::home_dir().map(|home| home.join(".dotnet/dotnet")),
        Some("/usr/share/dotnet/dotnet".into()),
        Some("/usr/lib/dotnet/dotnet".into()),
    ];
    candidates
        .into_iter()
        .flatten()
        .filter_map(|program| which::which(program).ok())
}
