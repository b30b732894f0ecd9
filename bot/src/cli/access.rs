//! How an operator's command reaches the store: directly, or through the server that holds it.

use std::time::Duration;

use alibi_config::{ServerFlags, ServerSettings, parse_base_url};
use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::clients::outbound;
use crate::clock::Clock;
use crate::server::admin;
use crate::server::operator::{JobList, Operator};
use crate::store::kv::{Existing, Store, StoreError};
use crate::store::queue::Queue;

#[derive(Args)]
pub struct AccessFlags {
    /// Go through this server's admin API, with ALIBI_ADMIN_TOKEN
    ///
    /// Without it, the command opens the store that the server settings name. If a server on this
    /// machine holds that store, the command goes through that server.
    #[arg(long, value_name = "URL", value_parser = parse_base_url)]
    server: Option<Url>,
    #[command(flatten)]
    settings: ServerFlags,
}

pub enum Access {
    Direct(Operator),
    Remote(AdminClient),
}

impl AccessFlags {
    /// Refuses a store that does not exist: an empty backup would pass for a good one.
    pub async fn open(&self) -> anyhow::Result<Access> {
        let settings = ServerSettings::load(&self.settings)?;
        ensure!(
            self.server.is_some() || !Store::is_missing(&settings),
            "there is no store in {}: name it with --data-dir, or its server with --server",
            settings.data_dir.display()
        );
        self.reach(&settings, Store::open(&settings)).await
    }

    /// Makes the store if there is none. One that is to be replaced may be damaged.
    pub async fn open_to_import(&self, existing: Existing) -> anyhow::Result<Access> {
        let settings = &ServerSettings::load(&self.settings)?;
        match existing {
            Existing::Refuse => self.reach(settings, Store::open(settings)).await,
            Existing::Replace => self.reach(settings, Store::open_to_replace(settings)).await,
        }
    }

    async fn reach(
        &self,
        settings: &ServerSettings,
        open: impl Future<Output = Result<Store, StoreError>>,
    ) -> anyhow::Result<Access> {
        if let Some(url) = &self.server {
            return AdminClient::new(url.clone(), settings, Client::builder()).map(Access::Remote);
        }
        match open.await {
            Err(StoreError::InUse(_)) => AdminClient::local(settings).map(Access::Remote),
            store => {
                let store = store?;
                let queue = Queue::new(store.clone(), Clock::system());
                Ok(Access::Direct(Operator { store, queue }))
            }
        }
    }
}

/// Closing puts everything on disk before the process ends.
impl Drop for Access {
    fn drop(&mut self) {
        if let Self::Direct(operator) = self {
            operator.store.close();
        }
    }
}

pub struct AdminClient {
    client: Client,
    url: Url,
    token: SecretString,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: String,
}

impl AdminClient {
    fn new(url: Url, settings: &ServerSettings, client: ClientBuilder) -> anyhow::Result<Self> {
        let token = settings.admin_token.clone().context(
            "a running server is reached through its admin API: \
             set ALIBI_ADMIN_TOKEN for the server and for this command",
        )?;
        let client = client
            .connect_timeout(Duration::from_secs(10))
            .redirect(redirect::Policy::none())
            .build()?;
        Ok(Self { client, url, token })
    }

    /// For the server on this machine, which no proxy stands before.
    pub fn local(settings: &ServerSettings) -> anyhow::Result<Self> {
        let url = outbound::local_url(settings.listen).parse()?;
        Self::new(url, settings, Client::builder().no_proxy())
    }

    pub async fn jobs(&self) -> anyhow::Result<JobList> {
        let request = self.request(Method::GET, admin::JOBS);
        Ok(self.send(request).await?.json().await?)
    }

    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("{}{route}", self.url.as_str().trim_end_matches('/'));
        let request = self.client.request(method, url);
        request.bearer_auth(self.token.expose_secret())
    }

    /// Gives a successful answer, or the server's own words for what went wrong.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let response = request.send().await.map_err(|error| {
            let cause = anyhow!(error).root_cause().to_string();
            let url = &self.url;
            anyhow!("cannot reach the server at {url}: {cause}. Is it elsewhere? Use --server")
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        match response.json().await {
            Ok(ErrorBody { error }) => bail!(error),
            Err(_) => bail!("{} answered {status}", self.url),
        }
    }
}
