//! The track record, which its page and the API ask for in the same way.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Reader, web_address};
use crate::model::{CountedVerdict, Outcome, RecordedVerdict, Signature};
use crate::rules::Retention;
use crate::server::site::Problem;
use crate::server::web::query::{cursor, limit};
use crate::store::ledger::{TrackRecord, VerdictList, VerdictPlace, VerdictSearch};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TrackRecordQuery {
    /// Which verdicts to list: `all` by default. The counts are always of all.
    #[param(inline)]
    pub list: Option<Selection>,
    /// Lists only the verdicts with this outcome, whatever `list` says.
    #[param(inline)]
    pub outcome: Option<Outcome>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// 25 by default.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    All,
    Doubtful,
}

impl TrackRecordQuery {
    pub fn list(&self) -> Option<VerdictList> {
        let selected = self.list.map(|list| match list {
            Selection::All => VerdictList::All,
            Selection::Doubtful => VerdictList::Doubtful,
        });
        self.outcome.map(VerdictList::With).or(selected)
    }
}

/// The counts, and one page of a list.
pub struct ShownRecord {
    pub record: TrackRecord,
    pub verdicts: Vec<ShownVerdict>,
    pub next: Option<VerdictPlace>,
    pub previous: Option<VerdictPlace>,
}

pub struct ShownVerdict {
    pub recorded: RecordedVerdict,
    pub outcome: Outcome,
    /// As it is after merges and splits, unless it has been forgotten.
    pub signature: Option<Signature>,
    pub pull_title: Option<String>,
    pub job_url: Option<String>,
}

impl Reader {
    pub async fn track_record(
        &self,
        query: &TrackRecordQuery,
        list: VerdictList,
    ) -> Result<ShownRecord, Problem> {
        let (audience, since) = (self.audience, Retention::at(self.now).verdicts);
        let search = VerdictSearch {
            list,
            audience,
            since,
            after: cursor("after", query.after.as_deref())?,
            limit: limit(query.limit)?,
        };
        let page = self.ledger.verdict_page(&search).await?;
        let mut verdicts = Vec::new();
        for CountedVerdict { recorded, outcome } in page.verdicts {
            let signature = self.ledger.signature_of(recorded.crash).await?;
            // It may have been hidden since the list was read.
            if signature.as_ref().is_none_or(|it| audience.sees(it)) {
                verdicts.push(ShownVerdict {
                    pull_title: self.ledger.pull(recorded.pull).await?.map(|it| it.title),
                    job_url: recorded.job_url.as_deref().and_then(web_address),
                    recorded,
                    outcome,
                    signature,
                });
            }
        }
        Ok(ShownRecord {
            record: self.ledger.track_record(audience, since).await?,
            verdicts,
            next: page.next,
            previous: page.previous,
        })
    }
}
