//! Who is signed in. Sessions are kept in the store, so that every replica can end one.
//!
//! The store has only a hash of each cookie, and a person's token under a key that only the cookie
//! gives. So a copy of the store signs nobody in.

use std::collections::BTreeMap;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::digest::{SHA256, digest};
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::secret::{hash, random_secret};
use crate::model::{Access, Account, RepoId, days};
use crate::store::kv::{Record, Scan, Store, StoreError};

/// A further sign-in ends that account's oldest session.
const MOST_FOR_AN_ACCOUNT: usize = 20;
/// No account on GitHub has this id.
const OPERATOR: u64 = 0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub holder: Holder,
    expires_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    /// With [`SessionId::proof_of`] the admin token, so that a new token ends the session.
    Operator { proof: String },
    Person {
        person: Person,
        sealed_token: Vec<u8>,
    },
}

/// Someone who signed in with GitHub.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Person {
    pub account: Account,
    /// None if GitHub did not answer when it was last asked.
    pub access: Option<BTreeMap<RepoId, Access>>,
    pub checked_at: Timestamp,
}

/// What a session's cookie holds.
pub struct SessionId {
    account: u64,
    secret: String,
}

impl Record for Session {
    const TABLE: &'static str = "runtime.sessions";
    /// The account, and the hash of the secret.
    type Key = (u64, String);
}

impl Holder {
    pub fn lifetime(&self) -> SignedDuration {
        match self {
            Self::Operator { .. } => days(7),
            // That of GitHub's token.
            Self::Person { .. } => SignedDuration::from_hours(8),
        }
    }
}

impl SessionId {
    /// Without an account, it is the operator's.
    pub fn random(account: Option<&Account>) -> anyhow::Result<Self> {
        Ok(Self {
            account: account.map_or(OPERATOR, |it| it.id),
            secret: random_secret()?,
        })
    }

    pub fn from_cookie(value: &str) -> Option<Self> {
        let (account, secret) = value.split_once('.')?;
        Some(Self {
            account: account.parse().ok()?,
            secret: secret.to_owned(),
        })
    }

    pub fn to_cookie(&self) -> String {
        format!("{}.{}", self.account, self.secret)
    }

    pub fn proof_of(&self, admin_token: &SecretString) -> String {
        hash(&format!("{} {}", self.secret, admin_token.expose_secret()))
    }

    pub fn seal(&self, token: &SecretString) -> Option<Vec<u8>> {
        let ((key, nonce), mut bytes) = (self.cipher()?, token.expose_secret().as_bytes().to_vec());
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut bytes)
            .ok()?;
        Some(bytes)
    }

    pub fn unseal(&self, mut sealed: Vec<u8>) -> Option<SecretString> {
        let (key, nonce) = self.cipher()?;
        let token = key.open_in_place(nonce, Aad::empty(), &mut sealed).ok()?;
        Some(str::from_utf8(token).ok()?.into())
    }

    /// A key seals one token only, so its nonce can be fixed.
    fn cipher(&self) -> Option<(LessSafeKey, Nonce)> {
        let key = digest(&SHA256, format!("token {}", self.secret).as_bytes());
        let key = UnboundKey::new(&AES_256_GCM, key.as_ref()).ok()?;
        Some((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
    }

    fn key(&self) -> (u64, String) {
        (self.account, hash(&self.secret))
    }
}

pub struct Sessions<'a> {
    pub store: &'a Store,
    pub now: Timestamp,
}

impl Sessions<'_> {
    pub async fn begin(&self, id: &SessionId, holder: Holder) -> Result<(), StoreError> {
        let mut txn = self.store.txn();
        let mut others = txn.scan::<Session>(&(id.account,), Scan::all()).await?;
        others.sort_by_key(|(_, session)| session.expires_at);
        for (key, _) in others.iter().rev().skip(MOST_FOR_AN_ACCOUNT - 1) {
            txn.delete::<Session>(key);
        }
        let expires_at = self.now + holder.lifetime();
        txn.put(&id.key(), &Session { holder, expires_at });
        txn.commit().await
    }

    pub async fn find(&self, id: &SessionId) -> Result<Option<Session>, StoreError> {
        let session = self.store.txn().get::<Session>(&id.key()).await?;
        Ok(session.filter(|it| self.now < it.expires_at))
    }

    /// Does nothing if the session has changed or ended since it was `found`.
    pub async fn update(
        &self,
        id: &SessionId,
        found: &Session,
        holder: Holder,
    ) -> Result<(), StoreError> {
        let mut txn = self.store.txn();
        txn.require(&id.key(), found);
        let expires_at = found.expires_at;
        txn.put(&id.key(), &Session { holder, expires_at });
        match txn.commit().await {
            Err(StoreError::Conflict) => Ok(()),
            committed => committed,
        }
    }

    pub async fn end(&self, id: &SessionId) -> Result<(), StoreError> {
        let mut txn = self.store.txn();
        if txn.get::<Session>(&id.key()).await?.is_none() {
            return Ok(());
        }
        txn.delete::<Session>(&id.key());
        txn.commit_durably().await
    }

    pub async fn prune(&self) -> Result<(), StoreError> {
        let mut txn = self.store.txn();
        for (key, session) in txn.scan::<Session>(&(), Scan::all()).await? {
            if session.expires_at <= self.now {
                txn.delete::<Session>(&key);
            }
        }
        txn.commit().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_cookie_opens_a_sealed_token() {
        let [id, other] = [(); 2].map(|()| SessionId::random(None).unwrap());
        let sealed = id.seal(&"ghu_example".into()).unwrap();

        let from_browser = SessionId::from_cookie(&id.to_cookie()).unwrap();

        assert!(!sealed.starts_with(b"ghu_") && other.unseal(sealed.clone()).is_none());
        assert_eq!(
            from_browser.unseal(sealed).unwrap().expose_secret(),
            "ghu_example"
        );
    }

    #[tokio::test]
    async fn sessions_are_bounded_in_number_and_pruned() {
        let (store, mut ids) = (Store::temporary(), Vec::new());
        let on = |hour| Sessions {
            store: &store,
            now: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour),
        };
        let stored = async || {
            store
                .txn()
                .scan::<Session>(&(), Scan::all())
                .await
                .unwrap()
                .len()
        };
        for hour in 0..25 {
            let (id, proof) = (SessionId::random(None).unwrap(), String::new());
            on(hour)
                .begin(&id, Holder::Operator { proof })
                .await
                .unwrap();
            ids.push(id);
        }

        assert_eq!(stored().await, MOST_FOR_AN_ACCOUNT);
        assert!(on(25).find(&ids[4]).await.unwrap().is_none());
        assert!(on(25).find(&ids[5]).await.unwrap().is_some());
        on(7 * 24 + 20).prune().await.unwrap();
        assert_eq!(stored().await, 4);
    }
}
