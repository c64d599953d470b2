use std::error::Error;
use std::time::Duration;

use rsa::pkcs1v15::{Signature, SigningKey};
use rsa::sha2::Sha512;
use rsa::signature::Keypair;
use x509_cert::builder::profile::cabf::Root;
use x509_cert::builder::{Builder, CertificateBuilder};
use x509_cert::der::Encode;
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::SubjectPublicKeyInfo;
use x509_cert::time::Validity;

use super::Signer;

const SUBJECT: &str = "CN=gctest throwaway,O=gctest,C=XX";
const LIFETIME: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

impl Signer {
    /// A new key that vouches for itself, and is stored nowhere.
    pub fn throwaway() -> Self {
        self_signed().expect("the key size, name and dates are all valid")
    }
}

fn self_signed() -> Result<Signer, Box<dyn Error>> {
    let key = SigningKey::<Sha512>::random(&mut rand::rng(), 2048)?;
    let certificate = CertificateBuilder::new(
        Root::new(false, SUBJECT.parse()?)?,
        SerialNumber::generate(&mut rand::rng()),
        Validity::from_now(LIFETIME)?,
        SubjectPublicKeyInfo::from_key(&key.verifying_key())?,
    )?
    .build::<_, Signature>(&key)?;
    let certificate = p12_keystore::Certificate::from_der(&certificate.to_der()?)?;
    Ok(Signer::new(key, vec![certificate]))
}
