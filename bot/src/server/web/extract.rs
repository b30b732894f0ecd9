//! Reads a request's path and query. A repository is reached only through [`InRepo`].

use alibi_signatures::SignatureId;
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::Redirect;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::access::Viewer;
use super::read::Reader;
use crate::model::{RepoId, Signature};
use crate::server::context::Context;
use crate::server::site::Problem;

/// The repository that the path names, if the viewer may see it.
pub struct InRepo(pub Reader);

impl FromRequestParts<Context> for InRepo {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, context: &Context) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Ids {
            repository: RepoId,
        }

        let viewer = Viewer::from_request_parts(request, context).await?;
        let Ids { repository } = path(request).await?;
        let (ledger, now) = (context.ledger(repository), context.clock.now());
        let repo = ledger.repo().await?.ok_or_else(Problem::not_found)?;
        let audience = viewer.audience_in(&repo).ok_or_else(Problem::not_found)?;
        Ok(Self(Reader {
            ledger,
            repo,
            audience,
            now,
        }))
    }
}

/// The signature that the path's id stands for today, if the viewer may see it.
pub struct OfSignature {
    pub reader: Reader,
    pub signature: Signature,
    /// The way to its own address, if the path has the id of one that was merged into it.
    pub redirect: Option<Redirect>,
}

impl FromRequestParts<Context> for OfSignature {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, context: &Context) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Ids {
            signature: SignatureId,
        }

        let InRepo(reader) = InRepo::from_request_parts(request, context).await?;
        let Ids { signature: id } = path(request).await?;
        let signature = reader.ledger.signature(id).await?;
        let signature = signature.filter(|it| reader.audience.sees(it));
        let signature = signature.ok_or_else(Problem::not_found)?;
        Ok(Self {
            // Not for good: a split brings the old id back.
            redirect: (signature.id != id).then(|| Redirect::temporary(&signature.id.to_string())),
            reader,
            signature,
        })
    }
}

/// A query string. A parameter without a value, as a form sends it, counts as absent. Unknown ones
/// are left aside, since mail and chat programs add their own to a link.
pub struct Asked<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = request.uri.query().unwrap_or_default().split('&');
        let filled: Vec<_> = pairs
            .filter(|pair| {
                pair.split_once('=')
                    .is_none_or(|(_, value)| !value.is_empty())
            })
            .collect();
        let uri = Uri::try_from(format!("/?{}", filled.join("&")));
        let uri = uri.map_err(|error| Problem::bad_request(error.to_string()))?;
        match Query::try_from_uri(&uri) {
            Ok(Query(query)) => Ok(Self(query)),
            Err(rejection) => {
                let cause = std::error::Error::source(&rejection).unwrap_or(&rejection);
                Err(Problem::bad_request(format!(
                    "The query is wrong: {cause}."
                )))
            }
        }
    }
}

/// What is not even an id names nothing.
async fn path<T: DeserializeOwned + Send>(request: &mut Parts) -> Result<T, Problem> {
    let ids = Path::from_request_parts(request, &()).await;
    ids.map(|Path(ids)| ids).map_err(|_| Problem::not_found())
}
