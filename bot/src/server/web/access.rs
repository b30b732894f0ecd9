//! Who is asking, and what they may see.

use alibi_config::RepoSettings;
use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};

use super::session::{self, SignedIn};
use crate::model::{Access, Repo};
use crate::server::context::Context;
use crate::server::sessions::Person;
use crate::server::site::Problem;
use crate::store::ledger::Audience;

#[derive(Clone, Debug)]
pub enum Viewer {
    Visitor,
    /// Has signed in with GitHub.
    Person(Person),
    /// Has shown the admin token.
    Operator,
}

impl Viewer {
    /// Which of the repository's crashes they may see, if any.
    pub fn audience_in(&self, repo: &Repo) -> Option<Audience> {
        let access = match self {
            Self::Operator => return Some(Audience::Maintainers),
            Self::Person(person) => person.access.as_ref().and_then(|it| it.get(&repo.id)),
            Self::Visitor => None,
        };
        match access.filter(|_| repo.installed) {
            Some(Access::Write) => Some(Audience::Maintainers),
            Some(Access::Read) => Some(Audience::Public),
            None => repo.is_public().then_some(Audience::Public),
        }
    }

    /// Whether the repository is on a dry run, and they may see what that would have posted.
    pub fn sees_dry_run_of(&self, repo: &Repo) -> bool {
        // Parsing compiles globs, and the operator's page asks this of every repository.
        self.audience_in(repo) == Some(Audience::Maintainers)
            && repo.settings.contains("dry_run")
            && RepoSettings::parse(&repo.settings).is_ok_and(|it| it.dry_run)
    }

    pub fn is_visitor(&self) -> bool {
        matches!(self, Self::Visitor)
    }

    pub fn is_operator(&self) -> bool {
        matches!(self, Self::Operator)
    }

    pub fn person(&self) -> Option<&Person> {
        match self {
            Self::Person(person) => Some(person),
            Self::Visitor | Self::Operator => None,
        }
    }

    pub fn require_operator(&self) -> Result<(), Problem> {
        let message = "Sign in with the admin token, or send it as a bearer token.";
        (self.is_operator().then_some(())).ok_or(Problem::new(StatusCode::UNAUTHORIZED, message))
    }

    async fn of(headers: &HeaderMap, context: &Context) -> Result<Self, Problem> {
        if context.is_admin(headers) {
            return Ok(Self::Operator);
        }
        // Another scheme is meant for a proxy in front of the server.
        let has_wrong_token = context.settings.admin_token.is_some()
            && (headers.get(AUTHORIZATION)).is_some_and(|it| it.as_bytes().starts_with(b"Bearer "));
        let refusal = match session::signed_in(headers, context).await? {
            Some(SignedIn::Operator) => return Ok(Self::Operator),
            Some(SignedIn::Person(person)) => return Ok(Self::Person(person)),
            None if has_wrong_token => "That is not the admin token.",
            None if context.settings.sign_in.is_required => {
                "This dashboard shows nothing until you sign in."
            }
            None => return Ok(Self::Visitor),
        };
        Err(Problem::new(StatusCode::UNAUTHORIZED, refusal))
    }
}

impl FromRequestParts<Context> for Viewer {
    type Rejection = Problem;

    /// Works it out once a request, however many extractors ask.
    async fn from_request_parts(request: &mut Parts, context: &Context) -> Result<Self, Problem> {
        if let Some(known) = request.extensions.get::<Self>() {
            return Ok(known.clone());
        }
        let viewer = Self::of(&request.headers, context).await?;
        request.extensions.insert(viewer.clone());
        Ok(viewer)
    }
}

/// Refuses a form that the browser says was sent from another origin, which may share our cookie.
pub fn require_own_form(headers: &HeaderMap) -> Result<(), Problem> {
    match headers.get("sec-fetch-site") {
        Some(site) if site != "same-origin" => {
            let message = "This form was sent from another site.";
            Err(Problem::new(StatusCode::FORBIDDEN, message))
        }
        _ => Ok(()),
    }
}
