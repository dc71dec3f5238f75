//! Keys and ciphertexts in files, as little-endian 64-bit integers after a first line that belongs to the harness.
//! The parameter set fixes every length.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow};
use runner::client::{Client, PublicKeys, lwe_size};
use serde_json::json;
use tfhe::core_crypto::prelude::*;
use tfhe::shortint::ClassicPBSParameters;

use crate::schedule::Wire;

/// Tells the harness which of the folder's files is at fault, so that it can give the user's name for it.
pub fn refusal(file: &str, reason: &str) -> Error {
    println!("{}", json!({"refused": file, "reason": reason}));
    anyhow!("{reason}")
}

/// Keys carry no shape, so their length is all that shows whether they are of another parameter set.
fn check_length(folder: &Path, file: &str, keys: &str, wanted: usize) -> Result<()> {
    let opened = File::open(folder.join(file))?;
    let found = opened.metadata()?.len() as usize - BufReader::new(opened).skip_until(b'\n')?;
    if found == wanted {
        return Ok(());
    }
    Err(refusal(file, &format!("{keys} must have {wanted} bytes in this parameter set, not {found}")))
}

fn append<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u64]>) -> Result<()> {
    let mut file = BufWriter::new(OpenOptions::new().append(true).open(path)?);
    parts.into_iter().flatten().try_for_each(|word| file.write_all(&word.to_le_bytes()))?;
    Ok(file.flush()?)
}

fn fill<'a>(path: &Path, parts: impl IntoIterator<Item = &'a mut [u64]>) -> Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    file.skip_until(b'\n')?;
    let mut bytes = [0; size_of::<u64>()];
    for word in parts.into_iter().flatten() {
        file.read_exact(&mut bytes).context("a file is not valid: it is too short for its parameters")?;
        *word = u64::from_le_bytes(bytes);
    }
    Ok(())
}

pub fn save_keys(folder: &Path, client: &Client, keys: &PublicKeys) -> Result<()> {
    append(&folder.join("secret"), [client.secret.as_ref()])?;
    append(&folder.join("public"), [keys.key_switching.as_ref(), keys.bootstrapping.as_ref()])
}

pub fn load_client(folder: &Path, parameters: ClassicPBSParameters) -> Result<Client> {
    let mut secret = LweSecretKey::new_empty_key(0, lwe_size(&parameters).to_lwe_dimension());
    check_length(folder, "secret", "the secret key", size_of_val(secret.as_ref()))?;
    fill(&folder.join("secret"), [secret.as_mut()])?;
    Ok(Client::new(parameters, secret))
}

pub fn load_public_keys(folder: &Path, parameters: ClassicPBSParameters) -> Result<PublicKeys> {
    let ClassicPBSParameters { lwe_dimension: small, ciphertext_modulus: modulus, polynomial_size, .. } = parameters;
    let (large, size) = (lwe_size(&parameters).to_lwe_dimension(), parameters.glwe_dimension.to_glwe_size());
    let key_switching = LweKeyswitchKey::new(0, parameters.ks_base_log, parameters.ks_level, large, small, modulus);
    let bootstrapping =
        LweBootstrapKey::new(0, size, polynomial_size, parameters.pbs_base_log, parameters.pbs_level, small, modulus);
    let mut keys = PublicKeys { parameters, key_switching, bootstrapping };
    check_length(folder, "public", "the key-switching key and the bootstrapping key", keys.bytes())?;
    fill(&folder.join("public"), [keys.key_switching.as_mut(), keys.bootstrapping.as_mut()])?;
    Ok(keys)
}

pub fn save_ciphertexts(folder: &Path, ciphertexts: &[Wire]) -> Result<()> {
    append(&folder.join("out"), ciphertexts.iter().map(|ciphertext| ciphertext.as_slice()))
}

pub fn load_ciphertexts(folder: &Path, parameters: &ClassicPBSParameters, count: usize) -> Result<Vec<Wire>> {
    let mut ciphertexts = vec![vec![0; lwe_size(parameters).0]; count];
    fill(&folder.join("in"), ciphertexts.iter_mut().map(Vec::as_mut_slice))?;
    Ok(ciphertexts.into_iter().map(Arc::new).collect())
}
