//! Hides a repository before the delivery that says that it may not be public is acknowledged.
//!
//! A delivery never shows one, since it may be late. Only GitHub's answer to a later call does.

use super::payload::{Envelope, Mentioned};
use crate::model::{Action, Doubted, InstallationId, Job};
use crate::server::context::Context;
use crate::store::kv::StoreError;
use crate::store::ledger::raise_doubt;

/// What one delivery says against showing repositories.
pub struct Hiding {
    installation: InstallationId,
    doubted: Vec<Doubted>,
    /// Whether it is about a change. Others only repeat a visibility, as each job of a private
    /// repository does.
    is_news: bool,
}

impl Hiding {
    pub fn of(event: &str, envelope: &Envelope) -> Option<Self> {
        let installation = envelope.installation.as_ref()?.id;
        let is_gone = matches!(envelope.action, Some(Action::Deleted | Action::Suspend));
        let doubted = if event == "installation" && is_gone {
            vec![Doubted::Installation(installation)]
        } else {
            let is_closed = |it: &&Mentioned| it.is_private() || event == "repository" && is_gone;
            let listed = [&envelope.repositories, &envelope.repositories_added];
            let closed = (listed.into_iter().flatten().flatten())
                .chain(&envelope.repository)
                .filter(is_closed);
            let removed = envelope.repositories_removed.iter().flatten();
            closed
                .chain(removed)
                .map(|it| Doubted::Repo {
                    id: it.id,
                    private_as_of: it.updated_at,
                })
                .collect()
        };
        Some(Self {
            installation,
            doubted,
            is_news: event == "repository",
        })
    }

    /// Stores the doubts, and queues the jobs that ask GitHub about them.
    pub async fn apply(self, context: &Context) -> Result<(), StoreError> {
        let (mut txn, mut installations) = (context.store.txn(), Vec::new());
        for doubted in self.doubted {
            let stored = match doubted {
                Doubted::Repo { id, .. } => context.ledger(id).repo().await?,
                Doubted::Installation(_) => None,
            };
            if self.is_news || stored.as_ref().is_none_or(|repo| !repo.private) {
                raise_doubt(&mut txn, doubted, context.clock.now());
                // A late delivery may come from the installation that had it before a transfer.
                installations.push(stored.map_or(self.installation, |repo| repo.installation));
            }
        }
        if installations.is_empty() {
            return Ok(());
        }
        txn.commit_durably().await?;
        installations.dedup();
        for installation in installations {
            context
                .queue
                .enqueue(Job::Installation(installation))
                .await?;
        }
        Ok(())
    }
}
