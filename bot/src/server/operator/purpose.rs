//! What a job is for, in an operator's words, with a link to what it is about.

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::descriptions::{Subject, of_job};
use crate::model::{Job, Repo, Task};
use crate::store::kv::{StoreError, Txn};
use crate::store::ledger::Ledger;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Purpose {
    /// Such as "Update the comment on pull request #12".
    pub description: String,
    /// As `owner/name`, if the job is for one repository and Alibi has learnt its name.
    pub repository: Option<String>,
    /// The pull request, issue, CI job, commit or repository that the job is about.
    pub url: Option<String>,
}

impl Purpose {
    /// `job` is none for a kind that only a newer version knows.
    pub async fn of(job: Option<&Job>, repos: &[Repo], txn: &Txn) -> Result<Self, StoreError> {
        let Some(job) = job else {
            return Ok(Self {
                description: "Work that another version of Alibi queued".to_owned(),
                ..Self::default()
            });
        };
        let (mut description, mut subject) = of_job(job, repos);
        if let (Subject::Crash(id), Some(target)) = (&subject, job.target()) {
            let name;
            (name, subject) = look_up(&Ledger::new(txn.clone(), target.repo), *id).await?;
            description = format!("{description} {name}");
        }

        let (repository, home) = repository_of(job, repos).unzip();
        if let (None, Some(target)) = (repository, job.target()) {
            description = format!("{description} (repository {})", target.repo);
        }
        let below = |path: &str| Some(format!("{}{path}", home?));
        let url = match subject {
            Subject::InRepository(path) => below(&path),
            Subject::CiJob(page, commit) => {
                (page.filter(|it| is_web_address(it))).or(below(&format!("/commit/{commit}")))
            }
            Subject::Nothing | Subject::Crash(_) => None,
        };
        Ok(Self {
            description,
            repository: repository.map(str::to_owned),
            url: url.filter(|it| is_web_address(it)),
        })
    }
}

/// A crash's name, and where to see it.
async fn look_up(ledger: &Ledger, id: SignatureId) -> Result<(String, Subject), StoreError> {
    let repository = Subject::InRepository(String::new());
    let Some(signature) = ledger.signature(id).await? else {
        return Ok((format!("crash {id}"), repository));
    };
    let name = format!("“{}” ({id})", signature.title.replace('`', ""));
    if let Some(number) = signature.issue().filter(|it| !it.is_imagined()) {
        return Ok((name, Subject::InRepository(format!("/issues/{number}"))));
    }
    let latest = ledger.sighting_page(&signature, None, 1).await?.sightings;
    let latest = latest.into_iter().next();
    Ok((
        name,
        latest.map_or(repository, |it| Subject::CiJob(it.url, it.commit)),
    ))
}

/// Its name and its page. A repository that is new is not stored until its first task succeeds.
fn repository_of<'a>(job: &'a Job, repos: &'a [Repo]) -> Option<(&'a str, &'a str)> {
    if let Job::Repo {
        task: Task::Listed(listed),
        ..
    } = job
    {
        return Some((&listed.full_name, &listed.html_url));
    }
    let id = job.target()?.repo;
    let repo = repos.iter().find(|repo| repo.id == id)?;
    Some((&repo.full_name, &repo.html_url))
}

/// Whoever reports a status chooses its link, which may be `javascript:`.
fn is_web_address(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
