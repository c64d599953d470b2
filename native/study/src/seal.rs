//! Tells whether a secret has changed, without keeping it.
//!
//! A plain hash would let a plan's reader try guesses. So the hash has a key, which stays in the user's home.

use std::fs;
use std::io::{self, Write};
use std::sync::LazyLock;

use etcetera::BaseStrategy;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// With no home to keep it in, the key lasts as long as the process, and such a study cannot be resumed.
static KEY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut fresh = vec![0; 32];
    getrandom::fill(&mut fresh).expect("the system gives random bytes");
    kept_key(&fresh).unwrap_or(fresh)
});

pub fn of(secrets: &[u8]) -> String {
    let keyed = Hmac::<Sha256>::new_from_slice(&KEY).expect("HMAC takes a key of any length");
    hex::encode(keyed.chain_update(secrets).finalize().into_bytes())
}

/// The user's key, which is `fresh` if there was none.
fn kept_key(fresh: &[u8]) -> io::Result<Vec<u8>> {
    let home = etcetera::choose_base_strategy().map_err(io::Error::other)?;
    let folder = home.state_dir().unwrap_or(home.data_dir()).join("gctest");
    gctest_system::file::create_private_folder(&folder)?;
    let (path, mut draft) = (folder.join("key"), tempfile::NamedTempFile::new_in(folder)?);
    draft.write_all(fresh)?;
    // This fails if there is a key already.
    let _ = draft.persist_noclobber(&path);
    fs::read(path)
}
