//! Keys made by openssl and signatures checked by xmlsec1, so that neither side is our own code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::fixtures::{files_below, succeed, write};
use crate::scripted_sdb::DUID;

pub const PASSWORD: &str = "pä$$ word";

/// Name, key bits, days of validity, and how the `.p12` file is protected.
const SIGNERS: [(&str, u32, u32, &str); 7] = [
    ("author", 2048, 30, ""),
    ("distributor", 2048, 30, ""),
    // As the Tizen SDK's own are.
    ("legacy", 1024, 30, "-legacy"),
    (
        "node-forge",
        2048,
        30,
        "-keypbe aes-128-cbc -certpbe NONE -macalg sha1",
    ),
    ("expired", 1024, 0, ""),
    ("lonely", 1024, 30, ""),
    // A distributor that lists no device.
    ("default", 1024, 30, ""),
];

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap()
        .keep();
    let openssl = |words: String| {
        succeed(
            Command::new("openssl")
                .args(words.split_whitespace())
                .env("PASSWORD", PASSWORD)
                .current_dir(&folder),
        );
    };
    let issue = |name: &str, bits: u32, days: u32, issuer: &str, extra: &str| {
        openssl(format!(
            "req -newkey rsa:{bits} -noenc -subj /CN={name} -keyout {name}.key -out {name}.csr {extra}"
        ));
        openssl(format!(
            "x509 -req -in {name}.csr -CA {issuer}.pem -CAkey {issuer}.key -days {days} -copy_extensions copy -out {name}.pem"
        ));
    };
    openssl(
        "req -x509 -newkey rsa:2048 -noenc -subj /CN=root -keyout root.key -out root.pem".into(),
    );
    issue(
        "issuer",
        2048,
        30,
        "root",
        "-addext basicConstraints=CA:TRUE",
    );
    for (name, bits, days, protection) in SIGNERS {
        let devices = format!(
            "-addext subjectAltName=URI:URN:tizen:packageid=,URI:URN:tizen:deviceid=ANOTHERTV0001,URI:URN:tizen:deviceid={DUID}"
        );
        issue(
            name,
            bits,
            days,
            "issuer",
            if name == "distributor" { &devices } else { "" },
        );
        let chain = if name == "lonely" {
            ""
        } else {
            "-certfile issuer.pem"
        };
        openssl(format!(
            "pkcs12 -export -in {name}.pem -inkey {name}.key {chain} {protection} -passout env:PASSWORD -out {name}.p12"
        ));
    }
    folder
});

/// `NAME.p12` for each of [`SIGNERS`]; `issuer.pem` signed them, and `root.pem` signed that.
pub fn key_file(name: &str) -> PathBuf {
    FOLDER.join(name)
}

/// Checks one signature of an unpacked tpk, and its chain too if a `root` is given.
pub fn verifies(package: &Path, signature: &str, root: Option<&Path>) -> bool {
    let mut xmlsec = Command::new("xmlsec1");
    xmlsec
        .args(["--verify", "--id-attr:Id", "Object"])
        .current_dir(package);
    match root {
        Some(root) => xmlsec.arg("--trusted-pem").arg(root),
        None => xmlsec.arg("--insecure"),
    };
    xmlsec
        .arg(signature)
        .output()
        .expect("xmlsec1 is installed")
        .status
        .success()
}

pub fn both_verify(package: &Path) -> bool {
    let root = key_file("root.pem");
    ["author-signature.xml", "signature1.xml"]
        .iter()
        .all(|signature| verifies(package, signature, Some(&root)))
}

/// Changes each file in turn, and expects xmlsec1 to notice.
pub fn assert_every_file_is_signed(package: &Path) {
    let signatures = ["author-signature.xml", "signature1.xml"];
    let verdicts = || signatures.map(|signature| verifies(package, signature, None));
    assert_eq!(verdicts(), [true, true]);
    for name in files_below(package)
        .iter()
        .filter(|name| *name != signatures[1])
    {
        let original = fs::read(package.join(name)).unwrap();
        write(&package.join(name), [&original[..], b"\n"].concat());
        // A trailing line is outside the author's signature itself, but inside the distributor's.
        assert_eq!(verdicts(), [name == signatures[0], false], "{name}");
        write(&package.join(name), original);
    }
}
