//! What can stop the set-up, each with what to do about it.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::conversion::Failure;
use crate::server::site::{Layout, Page};
use crate::store::kv::StoreError;

pub enum Obstacle {
    /// For somebody who has shown nothing that opens step 3.
    AlreadySetUp,
    /// Step 1 or 2 after the App was made, with a token that still opens step 3.
    LinkUsed(String),
    /// GitHub came back with another App than the one of this name, which the server has.
    SecondApp(String),
    WrongToken,
    WrongState,
    StoreDown(anyhow::Error),
    Failed(Failure),
    /// Why GitHub did not take the request to repeat a delivery.
    NotSentAgain(String),
}

#[derive(Template)]
#[template(path = "setup/obstacle.html")]
struct ObstaclePage {
    layout: Layout,
    obstacle: Obstacle,
}

impl Obstacle {
    pub fn page(self, layout: Layout) -> Response {
        if let Self::StoreDown(error) = &self {
            tracing::error!("the set-up failed: {error:#}");
        }
        let obstacle = self;
        (obstacle.status(), Page(ObstaclePage { layout, obstacle })).into_response()
    }

    fn status(&self) -> StatusCode {
        match self {
            Self::AlreadySetUp
            | Self::LinkUsed(_)
            | Self::SecondApp(_)
            | Self::WrongToken
            | Self::WrongState => StatusCode::FORBIDDEN,
            Self::StoreDown(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Failed(Failure::CodeRefused) => StatusCode::BAD_REQUEST,
            Self::Failed(Failure::GitHubDown(_)) | Self::NotSentAgain(_) => StatusCode::BAD_GATEWAY,
            Self::Failed(Failure::NotStored | Failure::Interrupted) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        }
    }

    fn heading(&self) -> &'static str {
        match self {
            Self::AlreadySetUp | Self::LinkUsed(_) | Self::SecondApp(_) => {
                "Alibi is already set up"
            }
            Self::WrongToken => "This page needs the setup link",
            Self::WrongState => "This set-up didn't start here",
            Self::StoreDown(_) => "Alibi can't use its store",
            Self::Failed(Failure::CodeRefused) => "GitHub didn't hand over the App",
            Self::Failed(Failure::GitHubDown(_)) => "GitHub didn't answer",
            Self::NotSentAgain(_) => "GitHub didn't take the request",
            Self::Failed(Failure::NotStored) => "The App's key couldn't be kept",
            Self::Failed(Failure::Interrupted) => "The set-up was interrupted",
        }
    }
}

impl From<StoreError> for Obstacle {
    fn from(error: StoreError) -> Self {
        Self::StoreDown(error.into())
    }
}
