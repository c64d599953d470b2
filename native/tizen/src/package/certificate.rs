//! Who signed a package, as its signatures say.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, NaiveDate};
use x509_parser::prelude::{GeneralName, parse_x509_certificate};

/// How a Samsung distributor's certificate names a device, among its alternative names.
const DEVICE_PREFIX: &str = "urn:tizen:deviceid=";

pub(crate) struct Certificate {
    subject: String,
    issuer: String,
    expires: NaiveDate,
    /// The DUIDs of the devices that it is for.
    pub devices: Vec<String>,
}

impl Certificate {
    /// The signer's own: of those in `signature`, the one that issued no other.
    pub(super) fn of_signer(signature: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(signature);
        let elements = text.split("X509Certificate>").skip(1).step_by(2);
        let mut chain: Vec<_> = elements.filter_map(Self::parse).collect();
        let is_issuer = |one: &Self| chain.iter().any(|other| other.issuer == one.subject);
        let own = chain.iter().position(|one| !is_issuer(one)).unwrap_or(0);
        (!chain.is_empty()).then(|| chain.swap_remove(own))
    }

    fn parse(element: &str) -> Option<Self> {
        let base64: String = element.split('<').next()?.split_whitespace().collect();
        let der = BASE64_STANDARD.decode(base64).ok()?;
        let (_, parsed) = parse_x509_certificate(&der).ok()?;
        let names = parsed.subject_alternative_name().ok().flatten();
        let names = names.iter().flat_map(|names| &names.value.general_names);
        let device = |name: &GeneralName| match name {
            GeneralName::URI(uri) => {
                let (prefix, id) = uri.split_at_checked(DEVICE_PREFIX.len())?;
                (prefix.eq_ignore_ascii_case(DEVICE_PREFIX) && !id.is_empty()).then(|| id.into())
            }
            _ => None,
        };
        Some(Self {
            subject: parsed.subject().to_string(),
            issuer: parsed.issuer().to_string(),
            expires: DateTime::from_timestamp(parsed.validity().not_after.timestamp(), 0)?
                .date_naive(),
            devices: names.filter_map(device).collect(),
        })
    }
}

impl fmt::Display for Certificate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}, issued by {}, valid until {}",
            self.subject, self.issuer, self.expires
        )?;
        match self.devices.is_empty() {
            true => Ok(()),
            false => write!(out, ", for {}", self.devices.join(", ")),
        }
    }
}
