//! The tokens of setup links. They are kept in the store, so that any replica honours them.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::server::secret::{hash, random_secret};
use crate::store::kv::{Record, Scan, Store, StoreError};

const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub struct Invitations {
    store: Store,
    clock: Clock,
}

/// Keyed by the hash of its token.
#[derive(Serialize, Deserialize)]
struct Invitation {
    /// Goes to GitHub and comes back with the new App, in place of the token.
    state: String,
    expires_at: Timestamp,
}

impl Record for Invitation {
    const TABLE: &'static str = "runtime.setup.invitation";
    type Key = String;
}

impl Invitations {
    pub fn new(store: &Store, clock: &Clock) -> Self {
        Self {
            store: store.clone(),
            clock: clock.clone(),
        }
    }

    /// Makes a token. Earlier ones end now, unless they may belong to another replica.
    pub async fn issue(&self) -> anyhow::Result<SecretString> {
        let mut txn = self.store.txn();
        for (hash, earlier) in txn.scan::<Invitation>(&(), Scan::all()).await? {
            if !self.store.is_shared() || !self.is_valid(&earlier) {
                txn.delete::<Invitation>(&hash);
            }
        }
        let token = random_secret()?;
        let invitation = Invitation {
            state: random_secret()?,
            expires_at: self.clock.now() + LIFETIME,
        };
        txn.put(&hash(&token), &invitation);
        txn.commit().await?;
        Ok(token.into())
    }

    /// The `state` that goes with a token, if that is valid.
    pub async fn state_for(&self, token: &str) -> Result<Option<String>, StoreError> {
        let invitation = self.store.txn().get::<Invitation>(&hash(token)).await?;
        Ok(invitation.filter(|it| self.is_valid(it)).map(|it| it.state))
    }

    pub async fn knows_state(&self, state: &str) -> Result<bool, StoreError> {
        let all = self
            .store
            .txn()
            .scan::<Invitation>(&(), Scan::all())
            .await?;
        Ok(all.iter().any(|(_, invitation)| {
            self.is_valid(invitation)
                && verify_slices_are_equal(invitation.state.as_bytes(), state.as_bytes()).is_ok()
        }))
    }

    fn is_valid(&self, invitation: &Invitation) -> bool {
        self.clock.now() < invitation.expires_at
    }
}
