//! W3C widget signatures, as Tizen's installer reads them. The XML is written in its canonical form,
//! so the text that is signed is the text that is stored, but for an inherited namespace.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rsa::sha2::{Digest, Sha512};

use super::{Files, Signer};

const NAMESPACE: &str = r#" xmlns="http://www.w3.org/2000/09/xmldsig#""#;
const WIDGETS: &str = "http://www.w3.org/ns/widgets-digsig";

/// All but RFC 3986's unreserved characters, `/` included.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Clone, Copy)]
pub(super) enum Role {
    Author,
    Distributor,
}

impl Role {
    fn id_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::Author => ("AuthorSignature", "author"),
            Self::Distributor => ("DistributorSignature", "distributor"),
        }
    }
}

pub(super) fn document(files: &Files, signer: &Signer, role: Role) -> Vec<u8> {
    let mut references: String = files
        .iter()
        .map(|(name, bytes)| reference(&uri(name), "", bytes))
        .collect();
    references += &reference(
        "#prop",
        "<Transforms>\n\
         <Transform Algorithm=\"http://www.w3.org/2006/12/xml-c14n11\"></Transform>\n\
         </Transforms>\n",
        properties(NAMESPACE, role).as_bytes(),
    );
    let value = base64_lines(&signer.sign(signed_info(NAMESPACE, &references).as_bytes()));
    let certificates: String = signer
        .chain()
        .map(|der| {
            format!(
                "<X509Certificate>\n{}\n</X509Certificate>\n",
                base64_lines(der)
            )
        })
        .collect();
    format!(
        "<Signature{NAMESPACE} Id=\"{id}\">\n\
         {signed_info}\n\
         <SignatureValue>\n{value}\n</SignatureValue>\n\
         <KeyInfo>\n<X509Data>\n{certificates}</X509Data>\n</KeyInfo>\n\
         {properties}\n\
         </Signature>\n",
        id = role.id_and_name().0,
        signed_info = signed_info("", &references),
        properties = properties("", role),
    )
    .into_bytes()
}

fn uri(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

fn signed_info(namespace: &str, references: &str) -> String {
    format!(
        r#"<SignedInfo{namespace}>
<CanonicalizationMethod Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#"></CanonicalizationMethod>
<SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#rsa-sha512"></SignatureMethod>
{references}</SignedInfo>"#
    )
}

fn reference(uri: &str, transforms: &str, content: &[u8]) -> String {
    let digest = base64_lines(&Sha512::digest(content));
    format!(
        r#"<Reference URI="{uri}">
{transforms}<DigestMethod Algorithm="http://www.w3.org/2001/04/xmlenc#sha512"></DigestMethod>
<DigestValue>{digest}</DigestValue>
</Reference>
"#
    )
}

fn properties(namespace: &str, role: Role) -> String {
    let (id, role) = role.id_and_name();
    let properties = [
        ("profile", "Profile", format!(r#" URI="{WIDGETS}#profile""#)),
        ("role", "Role", format!(r#" URI="{WIDGETS}#role-{role}""#)),
        ("identifier", "Identifier", String::new()),
    ]
    .map(|(name, tag, uri)| {
        format!(
            r##"<SignatureProperty Id="{name}" Target="#{id}"><dsp:{tag}{uri}></dsp:{tag}></SignatureProperty>"##
        )
    })
    .concat();
    format!(
        r#"<Object{namespace} Id="prop"><SignatureProperties xmlns:dsp="http://www.w3.org/2009/xmldsig-properties">{properties}</SignatureProperties></Object>"#
    )
}

/// Lines of 76 characters, like Tizen Studio's.
fn base64_lines(bytes: &[u8]) -> String {
    let lines: Vec<_> = bytes
        .chunks(57)
        .map(|line| BASE64_STANDARD.encode(line))
        .collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_properties_hash_to_what_other_tizen_signers_write() {
        let digest = |role| BASE64_STANDARD.encode(Sha512::digest(properties(NAMESPACE, role)));
        assert_eq!(
            digest(Role::Author),
            "aXbSAVgmAz0GsBUeZ1UmNDRrxkWhDUVGb45dZcNRq429wX3X+x6kaXT3NdNDTSNVTU+ypkysPMGvQY10fG1EWQ=="
        );
        assert_eq!(
            digest(Role::Distributor),
            "/r5npk2VVA46QFJnejgONBEh4BWtjrtu9x/IFeLksjWyGmB/cMWKSJWQl7aU3YRQRZ3AesG8gF7qGyvKX9Snig=="
        );
    }

    proptest! {
        #[test]
        fn any_file_name_becomes_an_inert_uri_that_decodes_to_it(name: String) {
            let uri = uri(&name);
            prop_assert!(uri.chars().all(|c| c.is_ascii_alphanumeric() || "%-._~".contains(c)));
            prop_assert_eq!(percent_encoding::percent_decode_str(&uri).decode_utf8()?, name);
        }
    }
}
