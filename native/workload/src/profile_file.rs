use crate::error::quoted;
use crate::{BUILT_IN_PROFILES, Profile, ProfileError, nearest, xml};

/// The checked profiles of one file: at least one, with distinct names.
#[derive(Debug, Clone, PartialEq)]
pub struct ProfileFile {
    profiles: Vec<Profile>,
    purposes: Vec<Option<String>>,
}

impl ProfileFile {
    /// Reads a file's bytes: UTF-8, or UTF-16 with a byte order mark.
    pub fn parse(bytes: &[u8]) -> Result<Self, ProfileError> {
        let (profiles, purposes): (Vec<_>, _) = xml::read(bytes)?.into_iter().unzip();
        for (index, profile) in profiles.iter().enumerate() {
            profile.validate()?;
            if find(&profiles[..index], &profile.name).is_some() {
                let problem = "two profiles have this name; rename one";
                return Err(profile.refuse("name", problem.into()));
            }
        }
        Ok(Self { profiles, purposes })
    }

    pub fn built_in() -> Self {
        Self::parse(BUILT_IN_PROFILES.as_bytes()).expect("a test checks the shipped profiles")
    }

    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// What the file says a profile is for.
    pub fn purpose(&self, name: &str) -> Option<&str> {
        let position = self
            .profiles
            .iter()
            .position(|profile| profile.name == name)?;
        self.purposes[position].as_deref()
    }

    /// The profile called `name`, in any letter case; with no name, `default`, else the first.
    pub fn select(&self, name: Option<&str>) -> Result<&Profile, ProfileError> {
        let Some(name) = name else {
            return Ok(find(&self.profiles, "default").unwrap_or(&self.profiles[0]));
        };
        find(&self.profiles, name).ok_or_else(|| {
            let names: Vec<&str> = self
                .profiles
                .iter()
                .map(|profile| profile.name.as_str())
                .collect();
            ProfileError::File(format!(
                "no profile is named {}; did you mean \"{}\"? The profiles are: {}",
                quoted(name),
                nearest(name, names.iter().copied()).unwrap_or_default(),
                names.join(", ")
            ))
        })
    }
}

fn find<'a>(profiles: &'a [Profile], name: &str) -> Option<&'a Profile> {
    let name = name.trim().to_lowercase();
    profiles
        .iter()
        .find(|profile| profile.name.to_lowercase() == name)
}
