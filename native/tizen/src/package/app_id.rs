use gctest_remote::APP_ID;

const MAX_LENGTH: usize = 127;

/// An application and its package. sdb hands both names to a shell on the device, so they hold only
/// characters that mean nothing there.
#[derive(Clone, PartialEq, Debug)]
pub struct AppId {
    package: String,
    app: String,
}

impl AppId {
    /// gctest's own app.
    pub fn ours() -> Self {
        Self {
            package: APP_ID.into(),
            app: APP_ID.into(),
        }
    }

    /// `None` unless both are letters, digits, `.`, `_` and `-`, and start with a letter or a digit.
    pub fn new(package: &str, app: &str) -> Option<Self> {
        let is_plain = |name: &str| {
            name.len() <= MAX_LENGTH
                && name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name
                    .chars()
                    .all(|each| each.is_ascii_alphanumeric() || "._-".contains(each))
        };
        (is_plain(package) && is_plain(app)).then(|| Self {
            package: package.into(),
            app: app.into(),
        })
    }

    pub fn package(&self) -> &str {
        &self.package
    }

    pub fn app(&self) -> &str {
        &self.app
    }

    pub fn is_ours(&self) -> bool {
        self.app == APP_ID
    }
}
