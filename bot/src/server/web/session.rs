//! Whose session a request carries. A person's access is asked of GitHub again within the hour.

use std::time::Duration;

use axum::http::HeaderMap;
use jiff::SignedDuration;
use secrecy::SecretString;

use super::cookies::SESSION;
use crate::clients::github::GitHubError;
use crate::model::Account;
use crate::server::context::Context;
use crate::server::sessions::{Holder, Person, SessionId};
use crate::server::site::Problem;

const ACCESS_LASTS: SignedDuration = SignedDuration::from_mins(30);
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(1);
/// How long a page waits for GitHub.
const PATIENCE: Duration = Duration::from_secs(15);

pub enum SignedIn {
    Operator,
    Person(Person),
}

pub fn id_in(headers: &HeaderMap) -> Option<SessionId> {
    SessionId::from_cookie(&SESSION.read(headers)?)
}

pub async fn signed_in(
    headers: &HeaderMap,
    context: &Context,
) -> Result<Option<SignedIn>, Problem> {
    let (Some(id), sessions) = (id_in(headers), context.sessions()) else {
        return Ok(None);
    };
    let Some(session) = sessions.find(&id).await? else {
        return Ok(None);
    };
    let (person, sealed_token) = match session.holder.clone() {
        Holder::Person {
            person,
            sealed_token,
        } => (person, sealed_token),
        Holder::Operator { proof } => {
            let token = context.settings.admin_token.as_ref();
            return Ok(token
                .filter(|it| id.proof_of(it) == proof)
                .map(|_| SignedIn::Operator));
        }
    };
    let lasts = person.access.as_ref().map_or(RETRY_AFTER, |_| ACCESS_LASTS);
    if sessions.now < person.checked_at + lasts {
        return Ok(Some(SignedIn::Person(person)));
    }
    let checked = match id.unseal(sealed_token.clone()) {
        Some(token) => check(person.account, token, context).await?,
        None => None,
    };
    let Some(person) = checked else {
        sessions.end(&id).await?;
        return Ok(None);
    };
    let holder = Holder::Person {
        person: person.clone(),
        sealed_token,
    };
    sessions.update(&id, &session, holder).await?;
    Ok(Some(SignedIn::Person(person)))
}

/// The person with their present access. None if GitHub no longer accepts their token.
pub async fn check(
    account: Account,
    token: SecretString,
    context: &Context,
) -> Result<Option<Person>, Problem> {
    let Some(active) = context.active().await? else {
        return Ok(None);
    };
    let (user, checked_at) = (active.app.github.as_user(token), context.clock.now());
    let access = match in_time(user.access()).await {
        Ok(access) => Some(access),
        Err(GitHubError::Refused { status: 401, .. }) => return Ok(None),
        Err(error) => {
            tracing::warn!(
                login = account.login,
                "cannot tell what a person may see: {error}"
            );
            None
        }
    };
    Ok(Some(Person {
        account,
        access,
        checked_at,
    }))
}

pub async fn in_time<T>(
    calls: impl Future<Output = Result<T, GitHubError>>,
) -> Result<T, GitHubError> {
    let answer = tokio::time::timeout(PATIENCE, calls).await;
    answer.unwrap_or_else(|_| Err(GitHubError::Unavailable("GitHub took too long".into())))
}
