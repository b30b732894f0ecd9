//! What holds for every CI system, and the set-up that their own tests share.

use alibi_config::ServerFlags;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use serde_json::json;

use super::*;
use crate::clients::scripted::{Scripted, cut_short};

/// A CI service on loopback, and Alibi's client for it.
pub struct Service {
    pub server: Scripted,
    pub ci: CiHosts,
}

impl Service {
    /// `HOST` in `settings` stands for the service's own URL.
    pub async fn start(kind: &str, path: &str, settings: &str) -> Self {
        let server = Scripted::start().await;
        let table = format!("[[ci]]\nkind = '{kind}'\nurl = 'HOST{path}'\n{settings}");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, table.replace("HOST", &server.url)).unwrap();
        let config = file.path().to_str().unwrap();
        let variables = [("ALIBI_CONFIG", config), ("ALIBI_DATA_DIR", "unused")];
        let settings = ServerConfig::load_with(&ServerFlags::default(), variables).unwrap();
        let ci = CiHosts::new(&settings, &Clock::system()).unwrap();
        Self { server, ci }
    }

    /// The text of each log behind a link, after its job's name if it has one.
    pub async fn read(&self, link: &str) -> Result<Vec<String>> {
        self.read_as(link, "build").await
    }

    /// The same, for a status or a check of that name.
    pub async fn read_as(&self, link: &str, name: &str) -> Result<Vec<String>> {
        let (link, mut texts) = (format!("{}{link}", self.server.url), Vec::new());
        for log in self.ci.logs(&link, name, Sought::Failed).await? {
            let bytes = outbound::collect(self.ci.open(&log).await?).await;
            let bytes = bytes.map_err(LogError::Unavailable)?;
            let name = log.name.map(|name| name + ": ").unwrap_or_default();
            texts.push(name + str::from_utf8(&bytes).unwrap());
        }
        Ok(texts)
    }

    pub async fn probe(&self) -> Result<Token> {
        self.ci.probe().await.remove(0).result
    }

    pub fn assert_always_sent(&self, header: &str, value: &str) {
        for request in self.server.requests() {
            assert_eq!(request.header(header), Some(value), "{}", request.line);
        }
    }
}

const LINK: &str = "/ci/job/a/1/";
const LOG: &str = "GET /ci/job/a/1/consoleText";

async fn jenkins(settings: &str) -> Service {
    let settings = format!("user = 'alibi'\ntoken = 'secret'\n{settings}");
    let jenkins = Service::start("jenkins", "/ci", &settings).await;
    jenkins
        .server
        .json("GET /ci/job/a/1/api/json", json!({ "building": false }));
    jenkins
}

#[tokio::test]
async fn an_unlisted_place_gets_no_request() {
    let (jenkins, elsewhere) = (jenkins("").await, Scripted::start().await);
    for link in [
        format!("{}{LINK}", elsewhere.url),
        format!("{}/job/a/1/", jenkins.server.url),
    ] {
        assert!(!jenkins.ci.knows(&link));
        assert_eq!(
            jenkins.ci.logs(&link, "build", Sought::Failed).await,
            Err(unlisted())
        );
    }
    assert!(jenkins.server.requests().is_empty());

    for target in [format!("{}/log", elsewhere.url), "/outside".to_owned()] {
        jenkins.server.answer(LOG, move || Redirect::to(&target));
        assert!(matches!(jenkins.read(LINK).await, Err(LogError::Denied(_))));
    }
    assert!(elsewhere.requests().is_empty());
    assert_eq!(jenkins.server.count("GET /outside"), 0);
}

#[tokio::test]
async fn a_listed_redirect_is_followed_without_credentials() {
    let bucket = Scripted::start().await;
    bucket.answer("GET /logs/1", || "Aborted");
    let jenkins = jenkins(&format!("redirects = ['{}/logs']", bucket.url)).await;
    let target = format!("{}/logs/1?signature=abc", bucket.url);
    jenkins.server.answer(LOG, move || Redirect::to(&target));

    assert_eq!(jenkins.read(LINK).await.unwrap(), ["Aborted"]);
    assert_eq!(bucket.requests()[0].header("authorization"), None);
}

#[tokio::test]
async fn nothing_but_a_whole_log_passes_for_one() {
    let jenkins = jenkins("").await;
    assert_eq!(jenkins.read(LINK).await, Err(LogError::Gone));

    jenkins.server.answer(LOG, || Html("Sign in"));
    assert!(matches!(jenkins.read(LINK).await, Err(LogError::Denied(_))));
    jenkins.server.answer(LOG, || StatusCode::FORBIDDEN);
    assert!(matches!(jenkins.read(LINK).await, Err(LogError::Denied(_))));
    jenkins.server.answer(LOG, || Redirect::to("consoleText"));
    assert!(matches!(
        jenkins.read(LINK).await,
        Err(LogError::Refused(_))
    ));

    jenkins.server.answer(LOG, || StatusCode::BAD_GATEWAY);
    assert!(matches!(
        jenkins.read(LINK).await,
        Err(LogError::Unavailable(_))
    ));
    jenkins.server.answer(LOG, cut_short);
    assert!(matches!(
        jenkins.read(LINK).await,
        Err(LogError::Unavailable(_))
    ));
}

#[tokio::test]
async fn after_a_429_the_host_is_left_alone() {
    let jenkins = jenkins("").await;
    jenkins.server.once(LOG, StatusCode::TOO_MANY_REQUESTS);
    for _ in 0..2 {
        let read = jenkins.read(LINK).await;
        assert!(matches!(read, Err(LogError::RateLimited { .. })));
    }
    assert_eq!(jenkins.server.requests().len(), 2);
}
