//! What can stop the set-up, each with what to do about it. None of them has stored anything.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::clients::github::GitHubError;
use crate::server::site::{Layout, Page};
use crate::store::kv::StoreError;

#[derive(Debug)]
pub enum Obstacle {
    AlreadySetUp,
    WrongToken,
    WrongState,
    /// GitHub doesn't know the code: it is wrong, used or too old.
    CodeRefused,
    GitHubDown(GitHubError),
    StoreDown(anyhow::Error),
    /// The code is spent, and the App exists without its key.
    NotStored(anyhow::Error),
}

#[derive(Template)]
#[template(path = "setup/obstacle.html")]
struct ObstaclePage {
    layout: Layout,
    obstacle: Obstacle,
}

impl Obstacle {
    pub fn page(self, layout: Layout) -> Response {
        if let Self::StoreDown(error) | Self::NotStored(error) = &self {
            tracing::error!("the set-up failed: {error:#}");
        }
        let obstacle = self;
        (obstacle.status(), Page(ObstaclePage { layout, obstacle })).into_response()
    }

    fn status(&self) -> StatusCode {
        match self {
            Self::AlreadySetUp | Self::WrongToken | Self::WrongState => StatusCode::FORBIDDEN,
            Self::CodeRefused => StatusCode::BAD_REQUEST,
            Self::GitHubDown(_) => StatusCode::BAD_GATEWAY,
            Self::StoreDown(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::NotStored(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn heading(&self) -> &'static str {
        match self {
            Self::AlreadySetUp => "Alibi is already set up",
            Self::WrongToken => "This page needs the setup link",
            Self::WrongState => "This set-up didn't start here",
            Self::CodeRefused => "GitHub didn't hand over the App",
            Self::GitHubDown(_) => "GitHub didn't answer",
            Self::StoreDown(_) => "Alibi can't write to its store",
            Self::NotStored(_) => "The App's key couldn't be kept",
        }
    }
}

impl From<StoreError> for Obstacle {
    fn from(error: StoreError) -> Self {
        Self::StoreDown(error.into())
    }
}

impl From<GitHubError> for Obstacle {
    fn from(error: GitHubError) -> Self {
        match error {
            GitHubError::NotFound(_) | GitHubError::Refused { status: 422, .. } => {
                Self::CodeRefused
            }
            other => Self::GitHubDown(other),
        }
    }
}
