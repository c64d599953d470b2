mod app_id;
mod certificate;
mod contents;
mod library;
mod manifest;
mod security_profile;
mod signature;
mod signer;
mod stored_password;
mod throwaway;
mod user_app;

use std::io::{self, Write};
use std::path::Path;

use gctest_files::Readers;
use gctest_remote::APP_ID;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub use app_id::AppId;
pub(crate) use certificate::Certificate;
pub use contents::PackageError;
use contents::{Cause, Files, MANIFEST, read};
pub use library::CPUS;
use manifest::Manifest;
pub use security_profile::{SecurityProfile, SecurityProfileError};
use signature::Role;
pub use signer::{KeyFile, Signer, SignerError};
pub use stored_password::StoredPassword;
pub use user_app::UserApp;

use crate::Version;

const PROFILES: &str = "res/profile.xml";
const AUTHOR_SIGNATURE: &str = "author-signature.xml";

/// The app's files, with or without signatures.
pub struct Package {
    files: Files,
    id: AppId,
}

impl Package {
    /// Reads a tpk, or a folder laid out as one.
    pub fn open(path: &Path) -> Result<Self, PackageError> {
        read(path)
            .and_then(Self::check)
            .map_err(|cause| cause.of(path))
    }

    fn check(files: Files) -> Result<Self, Cause> {
        let manifest = Manifest::of(&files)?;
        if manifest.package != APP_ID {
            return Err(Cause::OtherApp(manifest.package));
        }
        if let Some(name) = files.keys().find(|name| name.starts_with("bin/Tizen.")) {
            return Err(Cause::PlatformAssembly(name.clone()));
        }
        let package = Self {
            files,
            id: AppId::ours(),
        };
        for required in ["bin/TizenGCTest.dll", PROFILES] {
            package.files.get(required).ok_or(Cause::Lacks(required))?;
        }
        if package.cpus().is_empty() {
            return Err(Cause::Lacks("lib/CPU/libgctest.so"));
        }
        for cpu in package.cpus() {
            let name = library_name(cpu);
            library::check(cpu, &package.files[&name])
                .map_err(|problem| Cause::Library(name, problem))?;
        }
        Ok(package)
    }

    pub fn id(&self) -> &AppId {
        &self.id
    }

    /// Drops the libraries of other CPUs. If it had any, that voids its signatures.
    pub fn keep_cpus(&mut self, kept: &[String]) {
        let others = self
            .cpus()
            .into_iter()
            .filter(|cpu| !kept.iter().any(|one| one == cpu));
        for name in Vec::from_iter(others.map(library_name)) {
            self.files.remove(&name);
            self.remove_signatures();
        }
    }

    pub(crate) fn author(&self) -> Option<Certificate> {
        Certificate::of_signer(self.files.get(AUTHOR_SIGNATURE)?)
    }

    pub(crate) fn distributors(&self) -> Vec<Certificate> {
        let signatures = self
            .files
            .iter()
            .filter(|(name, _)| is_signature(name) && *name != AUTHOR_SIGNATURE);
        signatures
            .filter_map(|(_, xml)| Certificate::of_signer(xml))
            .collect()
    }

    /// The CPUs that it has a library for, as .NET names them.
    pub fn cpus(&self) -> Vec<&str> {
        self.files
            .keys()
            .filter_map(|name| name.strip_prefix("lib/")?.strip_suffix("/libgctest.so"))
            .collect()
    }

    /// The glibc that its library for `cpu` needs.
    pub fn needed_glibc(&self, cpu: &str) -> Option<Version> {
        library::needed_glibc(self.files.get(&library_name(cpu))?)
    }

    pub fn is_signed(&self) -> bool {
        self.files.contains_key(AUTHOR_SIGNATURE)
    }

    pub fn remove_signatures(&mut self) {
        self.files.retain(|name, _| !is_signature(name));
    }

    /// Replaces the packed profiles, which voids any signatures.
    pub fn set_profiles(&mut self, xml: Vec<u8>) {
        self.remove_signatures();
        self.files.insert(PROFILES.into(), xml);
    }

    /// Replaces any signatures. Distributors sign the author's signature too, but not each other's.
    pub fn sign(&mut self, author: &Signer, distributors: &[Signer]) {
        self.remove_signatures();
        let signature = signature::document(&self.files, author, Role::Author);
        self.files.insert(AUTHOR_SIGNATURE.into(), signature);
        let signatures: Files = (1..)
            .zip(distributors)
            .map(|(number, signer)| {
                let signature = signature::document(&self.files, signer, Role::Distributor);
                (format!("signature{number}.xml"), signature)
            })
            .collect();
        self.files.extend(signatures);
    }

    /// Writes the tpk whole or not at all, so `path` may be the file that it was read from.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        gctest_files::replace_named(path, Readers::Anyone, |file| {
            let mut zip = ZipWriter::new(file);
            for (name, bytes) in &self.files {
                zip.start_file(name, SimpleFileOptions::default().unix_permissions(0o755))?;
                zip.write_all(bytes)?;
            }
            zip.finish()?;
            Ok(())
        })
    }
}

fn library_name(cpu: &str) -> String {
    format!("lib/{cpu}/libgctest.so")
}

fn is_signature(name: &str) -> bool {
    let number = || name.strip_prefix("signature")?.strip_suffix(".xml");
    name == AUTHOR_SIGNATURE || number().is_some_and(|number| number.parse::<u32>().is_ok())
}
