//! Step 3: where to install the App, and whether GitHub's deliveries arrive.
//!
//! It can be seen again, so it holds nothing secret and changes nothing but to have GitHub repeat a
//! delivery. The one exception is a webhook secret that GitHub still lacks.

use std::time::Duration;

use askama::Template;
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use jiff::{SignedDuration, Timestamp};
use secrecy::ExposeSecret;

use super::Setup;
use super::conversion::AppPages;
use super::deliveries::{Deliveries, Outcome, advice};
use super::obstacle::Obstacle;
use crate::clients::github::{DeliveryAttempt, GitHub, GitHubError, Options};
use crate::server::site::{Layout, Page};

/// How long the page waits for GitHub, before it shows what it knows without.
const PATIENCE: Duration = Duration::from_secs(5);
/// For so long after the App is made, the page loads itself again until a delivery arrives.
const WATCHED_FOR: SignedDuration = SignedDuration::from_mins(2);

/// Who has been let in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// Holds the code that fetched the App's key.
    Maker,
    /// Holds a setup link or the admin token.
    Operator,
}

#[derive(Template)]
#[template(path = "setup/done.html")]
struct DonePage {
    layout: Layout,
    /// None if it is not stored and GitHub does not answer.
    app: Option<AppPages>,
    secret_to_enter: Option<String>,
    arrived_at: Option<Timestamp>,
    /// Or why GitHub could not be asked.
    report: Result<Report, String>,
    is_new: bool,
    stored_in: Option<String>,
    has_public_url: bool,
    has_admin_token: bool,
}

/// What GitHub says.
struct Report {
    webhook_url: Option<String>,
    tried_url: Option<String>,
    latest: Option<(DeliveryAttempt, Outcome)>,
}

impl Setup {
    /// The page or, for a POST, its button's work and the way back to the page.
    pub async fn step_three(&self, reader: Reader, method: &Method, uri: &Uri) -> Response {
        let layout = Layout::at(uri);
        let response = match *method {
            Method::POST => self.send_again().await.map(|()| {
                let here = uri.path_and_query().map_or("", |it| it.as_str());
                let here = format!("{}{}", layout.root, here.trim_start_matches('/'));
                Redirect::to(&here).into_response()
            }),
            _ => (self.done_page(reader, layout.clone()).await).map(|it| Page(it).into_response()),
        };
        response.unwrap_or_else(|obstacle| obstacle.page(layout))
    }

    async fn done_page(&self, reader: Reader, layout: Layout) -> Result<DonePage, Obstacle> {
        let credentials = self.credentials().await.map_err(Obstacle::StoreDown)?;
        let credentials = credentials.ok_or(Obstacle::WrongToken)?;
        let (settings, github) = (&self.0.settings, self.github().await?);
        let conversion = self.0.conversions.of_app(credentials.id).await?;
        let account = async { tokio::try_join!(github.webhook_url(), Deliveries::ask(github)) };
        let (identity, account) = tokio::join!(in_time(github.identity()), in_time(account));
        // Read last, so that it is no older than GitHub's account.
        let arrived_at = self.0.arrivals.latest().await?;

        let now = self.0.clock.now();
        let is_new = (conversion.as_ref()).is_some_and(|it| now < it.began_at + WATCHED_FOR);
        let shows_secret = reader == Reader::Maker
            && arrived_at.is_none()
            && conversion.as_ref().is_some_and(|it| it.made_secret);
        let secret = credentials.webhook_secret.expose_secret();
        let app = identity.ok().map(|it| AppPages::of(it, settings));
        Ok(DonePage {
            layout,
            app: app.or(conversion.and_then(|it| it.app)),
            secret_to_enter: shows_secret.then(|| secret.to_owned()),
            arrived_at,
            report: account.map(|(url, deliveries)| Report::new(url, deliveries, arrived_at)),
            is_new,
            stored_in: (settings.app.is_none()).then(|| self.0.credential_store.place()),
            has_public_url: settings.public_url.is_some(),
            has_admin_token: settings.admin_token.is_some(),
        })
    }

    /// Has GitHub repeat its latest delivery, which takes effect once however often it arrives.
    async fn send_again(&self) -> Result<(), Obstacle> {
        let github = self.github().await?;
        let asked = in_time(async {
            match github.recent_deliveries().await?.items.first() {
                Some(latest) => github.redeliver(latest).await,
                None => Ok(()),
            }
        });
        asked.await.map_err(Obstacle::NotSentAgain)
    }

    async fn github(&self) -> Result<&GitHub, Obstacle> {
        let connect = async || {
            let credentials = self.credentials().await.map_err(Obstacle::StoreDown)?;
            let options = Options::new(&self.0.settings, self.0.clock.clone());
            GitHub::app(&credentials.ok_or(Obstacle::WrongToken)?, options)
                .map_err(Obstacle::StoreDown)
        };
        self.0.github.get_or_try_init(connect).await
    }
}

impl Report {
    fn new(
        webhook_url: Option<String>,
        deliveries: Deliveries,
        arrived_at: Option<Timestamp>,
    ) -> Self {
        let latest = deliveries.attempts.into_iter().next();
        Self {
            webhook_url,
            tried_url: deliveries.tried_url,
            latest: latest.map(|latest| {
                let outcome = Outcome::of(&latest, arrived_at);
                (latest, outcome)
            }),
        }
    }

    fn has_new_url(&self) -> bool {
        self.tried_url.is_some() && self.tried_url != self.webhook_url
    }
}

impl DonePage {
    /// The latest attempt, if it is not known to have arrived.
    fn missed(&self) -> Option<(&Report, &DeliveryAttempt, Outcome)> {
        let report = self.report.as_ref().ok()?;
        let (attempt, outcome) = report.latest.as_ref()?;
        (*outcome != Outcome::Arrived).then_some((report, attempt, *outcome))
    }

    fn is_failing(&self) -> bool {
        self.missed().is_some_and(|(.., it)| it == Outcome::Failed)
    }

    /// Not while there is something to read or to copy.
    fn reloads_itself(&self) -> bool {
        let is_awaited = self.missed().is_none_or(|(.., it)| it == Outcome::TooEarly);
        self.is_new && is_awaited && self.arrived_at.is_none() && self.secret_to_enter.is_none()
    }
}

fn exactly(time: &Timestamp) -> String {
    time.strftime("%-d %b %Y, %R UTC").to_string()
}

async fn in_time<T>(calls: impl Future<Output = Result<T, GitHubError>>) -> Result<T, String> {
    match tokio::time::timeout(PATIENCE, calls).await {
        Ok(answer) => answer.map_err(|error| error.to_string()),
        Err(_) => Err(format!("no answer in {} seconds", PATIENCE.as_secs())),
    }
}
