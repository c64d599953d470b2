//! The numbers of a profile, as the editor sees them.

use gctest_workload::{Profile, limits};

use crate::draw::digits::Digits;

const SHARE_DECIMALS: usize = 4;
const WHOLE_SHARE: u32 = 10u32.pow(SHARE_DECIMALS as u32);
const ELEMENT_NAMES: [&str; 4] = ["byte", "char", "int", "long"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Total,
    Bucket,
    LargeArray,
    Threads,
    Iterations,
    /// The length of every lifetime row.
    LifetimeCount,
    SizeShare(usize),
    ElementShare(usize),
    Lifetime {
        size: usize,
        column: usize,
    },
}

/// The name of a node class, or of the large arrays.
pub fn size_name(size: usize) -> String {
    match Profile::SIZE_LABELS[size] {
        "los" => "Large arrays".into(),
        label => format!("{label} nodes"),
    }
}

impl Field {
    pub fn name(self) -> String {
        match self {
            Self::Total => "Total size".into(),
            Self::Bucket => "Bucket size".into(),
            Self::LargeArray => "Array size".into(),
            Self::Threads => "Threads".into(),
            Self::Iterations => "Iterations".into(),
            Self::LifetimeCount => "Row length".into(),
            Self::SizeShare(size) => size_name(size),
            Self::ElementShare(kind) => format!("{} arrays", ELEMENT_NAMES[kind]),
            Self::Lifetime { column: 0, .. } => "Long-lived".into(),
            Self::Lifetime { column, .. } => format!("Dies at age {}", column - 1),
        }
    }

    /// The name, with the unit if there is one.
    pub fn title(self) -> String {
        self.unit()
            .map_or(self.name(), |unit| format!("{} ({unit})", self.name()))
    }

    fn unit(self) -> Option<&'static str> {
        match self {
            Self::Total | Self::Bucket => Some("MiB"),
            Self::LargeArray => Some("KiB"),
            _ => None,
        }
    }

    /// Starts with the field's name in a profile file, which is the one that messages use.
    pub fn help(self) -> &'static str {
        match self {
            Self::Total => "total_size: what all threads together allocate in one iteration.",
            Self::Bucket => {
                "bucket_size: what a thread allocates between releases. Ages count buckets."
            }
            Self::LargeArray => {
                "los_threshold: the size of every large array. From 83 KiB, arrays go to the large object heap."
            }
            Self::Threads => "thread-num: the number of workers; 0 gives one for each CPU.",
            Self::Iterations => "iteration-times: how often the stress phase repeats.",
            Self::LifetimeCount => {
                "lifetime: the length of each row. A new share starts at 0; a removed one joins the last."
            }
            Self::SizeShare(_) => "size_dist: this size's share of all bytes.",
            Self::ElementShare(_) => "los_element_dist: this type's share of large-array bytes.",
            Self::Lifetime { column: 0, .. } => "lifetime: the share that lives for the whole run.",
            Self::Lifetime { .. } => {
                "lifetime: the share that dies this many buckets after its own."
            }
        }
    }

    pub fn shown(self, profile: &Profile) -> String {
        match (self.share(profile), self.digits(profile).value, self.unit()) {
            (Some(share), ..) => format!("{share:.SHARE_DECIMALS$}"),
            (_, 0, _) if self == Self::Threads => "all CPUs".into(),
            (_, number, Some(unit)) => format!("{number} {unit}"),
            (_, number, None) => number.to_string(),
        }
    }

    pub fn digits(self, profile: &Profile) -> Digits {
        let (value, range) = match self {
            Self::Total => (profile.total_mib, 1..=limits::TOTAL_MIB),
            Self::Bucket => (profile.bucket_mib, 1..=limits::BUCKET_MIB),
            Self::LargeArray => (profile.large_array_kib, 1..=limits::LARGE_ARRAY_KIB),
            Self::Threads => (profile.threads, 0..=limits::THREADS),
            Self::Iterations => (profile.iterations, 1..=limits::ITERATIONS),
            Self::LifetimeCount => {
                let (least, most) = limits::LIFETIMES.into_inner();
                (
                    profile.lifetimes[0].len() as u32,
                    least as u32..=most as u32,
                )
            }
            _ => {
                let share = self.share(profile).unwrap_or_default();
                let value = (share * WHOLE_SHARE as f32).round() as u32;
                return Digits::new(value, 0..=WHOLE_SHARE, SHARE_DECIMALS);
            }
        };
        Digits::new(value, range, 0)
    }

    /// `profile` with this field at `value`, in the units of [`Field::digits`].
    pub fn set(self, profile: &Profile, value: u32) -> Profile {
        let mut edited = profile.clone();
        // A share with more decimals than the editor shows is kept, unless it is changed.
        if value == self.digits(profile).value {
            return edited;
        }
        // Both operands are exact, so the quotient is the f32 that a file with these digits gives.
        let share = value as f32 / WHOLE_SHARE as f32;
        match self {
            Self::Total => edited.total_mib = value,
            Self::Bucket => edited.bucket_mib = value,
            Self::LargeArray => edited.large_array_kib = value,
            Self::Threads => edited.threads = value,
            Self::Iterations => edited.iterations = value,
            Self::LifetimeCount => {
                for row in &mut edited.lifetimes {
                    resize_keeping_sum(row, value as usize);
                }
            }
            Self::SizeShare(size) => edited.size_shares[size] = share,
            Self::ElementShare(kind) => edited.element_shares[kind] = share,
            Self::Lifetime { size, column } => edited.lifetimes[size][column] = share,
        }
        edited
    }

    fn share(self, profile: &Profile) -> Option<f32> {
        match self {
            Self::SizeShare(size) => Some(profile.size_shares[size]),
            Self::ElementShare(kind) => Some(profile.element_shares[kind]),
            Self::Lifetime { size, column } => Some(profile.lifetimes[size][column]),
            _ => None,
        }
    }
}

fn resize_keeping_sum(row: &mut Vec<f32>, length: usize) {
    let removed: f32 = row.iter().skip(length).sum();
    row.resize(length, 0.0);
    row[length - 1] = (row[length - 1] + removed).min(1.0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edited_share_is_the_number_that_a_file_would_give() {
        let field = Field::SizeShare(0);
        for value in 0..=WHOLE_SHARE {
            let edited = field.set(&Profile::default(), value);
            assert_eq!(field.shown(&edited).parse(), Ok(edited.size_shares[0]));
            assert_eq!(field.digits(&edited).value, value);
        }
    }

    #[test]
    fn changing_the_row_length_keeps_a_profile_valid() {
        for length in [2, 3, 5, 256] {
            let edited = Field::LifetimeCount.set(&Profile::default(), length);
            assert_eq!(edited.lifetimes[6].len(), length as usize);
            assert_eq!(edited.validate(), Ok(()));
        }
    }
}
