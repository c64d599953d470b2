use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use p12_keystore::error::Error as Pkcs12Error;
use p12_keystore::{Certificate, Pkcs12Archive};
use rsa::pkcs1v15::SigningKey;
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey};
use rsa::sha2::Sha512;
use rsa::signature::{SignatureEncoding, Signer as _};
use rsa::{PrivateKey, PublicKey};
use x509_parser::prelude::{Pem, X509Certificate, parse_x509_certificate};

use super::StoredPassword;

/// Far more than any key file.
const MAX_MIB: u64 = 1;

/// Where a signer is stored.
#[derive(Clone, PartialEq, Debug)]
pub struct KeyFile {
    pub p12: PathBuf,
    /// The issuer's certificate in PEM, needed when the `.p12` file lacks it.
    pub issuer: Option<PathBuf>,
    pub password: Option<StoredPassword>,
}

/// An RSA key and its certificates.
#[derive(Clone)]
pub struct Signer {
    key: SigningKey<Sha512>,
    /// The key's own certificate, then each one's issuer.
    chain: Vec<Certificate>,
}

#[derive(Debug, thiserror::Error)]
pub enum SignerError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error(
        "wrong password for {}\n  give the password that was chosen when the certificate was made",
        .0.display()
    )]
    WrongPassword(PathBuf),
    #[error(
        "{} is not a PKCS#12 file that gctest can read ({})\n  \
         name the .p12 file that Tizen's Certificate Manager wrote",
        .0.display(), .1
    )]
    NotPkcs12(PathBuf, Pkcs12Error),
    #[error(
        "{} holds no RSA key with its certificate\n  \
         Tizen accepts RSA only; make a certificate in its Certificate Manager",
        .0.display()
    )]
    NoKey(PathBuf),
    #[error("{} is not a certificate in PEM form", .0.display())]
    NotPem(PathBuf),
}

impl KeyFile {
    /// `None` if no password is stored, or it is not this file's.
    pub fn open_with_stored_password(&self) -> Option<Result<Signer, SignerError>> {
        let candidates = self.password.as_ref()?.candidates();
        let mut opened = candidates.iter().map(|password| self.open(password));
        opened.find(|result| !matches!(result, Err(SignerError::WrongPassword(_))))
    }

    /// Reads both the old encryption (3DES, RC2) and the new (AES).
    pub fn open(&self, password: &str) -> Result<Signer, SignerError> {
        let path = || self.p12.clone();
        let bytes = gctest_files::read(&self.p12, MAX_MIB).map_err(unreadable(&self.p12))?;
        let archive = match Pkcs12Archive::from_pkcs12(&bytes, password) {
            Ok(archive) => archive,
            Err(Pkcs12Error::MacError(_)) => return Err(SignerError::WrongPassword(path())),
            Err(error) => return Err(SignerError::NotPkcs12(path(), error)),
        };
        let mut others: Vec<_> = archive.certs.into_iter().map(|bag| bag.cert).collect();
        let (key, own) = archive
            .keys
            .iter()
            .filter_map(|bag| PrivateKey::from_pkcs8_der(bag.key.as_der()).ok())
            .find_map(|key| {
                let own = others.iter().position(|other| certifies(other, &key))?;
                Some((key, own))
            })
            .ok_or_else(|| SignerError::NoKey(path()))?;

        let mut chain = vec![others.remove(own)];
        // Read only when needed: profiles outlive the SDK folders that they point into.
        let has_issuer = others
            .iter()
            .any(|other| other.subject() == chain[0].issuer());
        if let (false, Some(issuer)) = (has_issuer, &self.issuer) {
            others.push(read_pem(issuer)?);
        }
        while let Some(next) = others
            .iter()
            .position(|other| other.subject() == chain[chain.len() - 1].issuer())
        {
            chain.push(others.remove(next));
        }
        chain.dedup();
        Ok(Signer::new(SigningKey::new(key), chain))
    }
}

impl Signer {
    pub(super) fn new(key: SigningKey<Sha512>, chain: Vec<Certificate>) -> Self {
        Self { key, chain }
    }

    pub fn subject(&self) -> &str {
        self.chain[0].subject()
    }

    pub fn issuer(&self) -> &str {
        self.chain[0].issuer()
    }

    /// Whether the issuer's certificate came with the key. A device needs it to reach a root.
    pub fn has_chain(&self) -> bool {
        self.chain.len() > 1
    }

    /// Says how the key's certificate is outside its dates, if it is.
    pub fn lapse(&self) -> Option<String> {
        let now = Utc::now();
        let certificate = parse(&self.chain[0]);
        let validity = certificate.validity();
        let [start, end] = [validity.not_before, validity.not_after]
            .map(|time| DateTime::from_timestamp(time.timestamp(), 0).unwrap_or_default());
        if now < start {
            Some(format!("is not valid before {start}"))
        } else {
            (now > end).then(|| format!("expired on {}", end.date_naive()))
        }
    }

    pub(super) fn chain(&self) -> impl Iterator<Item = &[u8]> {
        self.chain.iter().map(Certificate::as_der)
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.key.sign(message).to_vec()
    }
}

fn parse(certificate: &Certificate) -> X509Certificate<'_> {
    let parsed = parse_x509_certificate(certificate.as_der());
    parsed.expect("a Certificate was parsed once already").1
}

fn certifies(certificate: &Certificate, key: &PrivateKey) -> bool {
    PublicKey::from_public_key_der(parse(certificate).public_key().raw)
        .is_ok_and(|public| public == *key.as_public_key())
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> SignerError {
    |error| SignerError::Unreadable(path.into(), error)
}

fn read_pem(path: &Path) -> Result<Certificate, SignerError> {
    let text = gctest_files::read_text(path, MAX_MIB).map_err(unreadable(path))?;
    Pem::iter_from_buffer(text.as_bytes())
        .next()
        .and_then(|pem| Certificate::from_der(&pem.ok()?.contents).ok())
        .ok_or_else(|| SignerError::NotPem(path.into()))
}
