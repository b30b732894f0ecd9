//! Random secrets, and the hashes under which the store keeps them.

use aws_lc_rs::digest::{SHA256, digest};

/// 256 bits, in hex.
pub fn random_secret() -> anyhow::Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| anyhow::anyhow!("no source of randomness"))?;
    Ok(hex::encode(bytes))
}

pub fn hash(secret: &str) -> String {
    hex::encode(digest(&SHA256, secret.trim().as_bytes()))
}
