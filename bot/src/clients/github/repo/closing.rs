//! What closed an issue, which only the GraphQL API knows.

use http::Method;
use serde_json::{Value, json};

use super::RepoClient;
use crate::clients::github::transport::Request;
use crate::clients::github::{GitHubError, IssueRef, Result};
use crate::model::{IssueNumber, Sha};

const QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    databaseId
    issue(number: $number) {
      timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) {
        nodes { ... on ClosedEvent {
          closer { ... on Commit { oid } ... on PullRequest { mergeCommit { oid } } }
          DUPLICATE_OF
        } }
      }
    }
  }
}";
const DUPLICATE_OF: &str = "duplicateOf { ... on Issue { number repository { nameWithOwner } } }";

/// An issue's latest closing. Both are `None` when a person simply closed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Closing {
    /// The commit that closed it, or the merge of the pull request that did.
    pub commit: Option<Sha>,
    pub duplicate_of: Option<IssueRef>,
}

impl RepoClient {
    pub async fn closing(&self, number: IssueNumber) -> Result<Closing> {
        if let Some(closing) = self.closing_in(&self.full_name, number).await? {
            return Ok(closing);
        }
        let present_name = self.repository().await?.full_name;
        let closing = self.closing_in(&present_name, number).await?;
        closing.ok_or_else(|| GitHubError::NotFound(graphql().call()))
    }

    /// GraphQL goes by name. `None` if the name is no longer this repository's.
    async fn closing_in(&self, full_name: &str, number: IssueNumber) -> Result<Option<Closing>> {
        let mut answer = self.ask(full_name, number, DUPLICATE_OF).await?;
        // Older Enterprise Servers don't have the field.
        if answer["errors"][0]["extensions"]["fieldName"] == "duplicateOf" {
            answer = self.ask(full_name, number, "").await?;
        }
        let mut errors = answer["errors"].as_array().into_iter().flatten();
        // A closer or an original that the App may not see is left out, with such an error.
        let is_absence =
            |error: &Value| error["type"] == "NOT_FOUND" || error["type"] == "FORBIDDEN";
        if let Some(error) = errors.find(|error| !is_absence(error)) {
            return Err(graphql().call().unavailable(&error["message"]));
        }

        let repository = &answer["data"]["repository"];
        if repository["databaseId"] != self.id.0 {
            return Ok(None);
        }
        match &repository["issue"] {
            Value::Null => Err(GitHubError::NotFound(graphql().call())),
            issue => Ok(Some(Closing::from_event(
                &issue["timelineItems"]["nodes"][0],
            ))),
        }
    }

    async fn ask(&self, full_name: &str, number: IssueNumber, duplicate_of: &str) -> Result<Value> {
        let (owner, name) = full_name.split_once('/').unwrap_or_default();
        let body = json!({
            "query": QUERY.replace("DUPLICATE_OF", duplicate_of),
            "variables": { "owner": owner, "name": name, "number": number },
        });
        self.session.fetch(graphql().json(body)).await
    }
}

fn graphql() -> Request {
    Request::new(Method::POST, "graphql")
}

impl Closing {
    fn from_event(event: &Value) -> Self {
        let (closer, original) = (&event["closer"], &event["duplicateOf"]);
        let commit = closer["oid"]
            .as_str()
            .or(closer["mergeCommit"]["oid"].as_str());
        let repository = original["repository"]["nameWithOwner"].as_str();
        let duplicate_of = repository.zip(original["number"].as_u64());
        Self {
            commit: commit.and_then(|oid| oid.parse().ok()),
            duplicate_of: duplicate_of.map(|(repository, number)| IssueRef {
                repository: repository.to_owned(),
                number: IssueNumber(number),
            }),
        }
    }
}
