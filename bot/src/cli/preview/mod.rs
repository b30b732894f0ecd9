//! `alibi preview`: what Alibi would find in a repository, without installing it.

mod listing;
mod passes;
mod remarks;
mod report;
mod results;
mod survey;
mod week;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use alibi_config::{RepoConfig, RepoSettings, parse_base_url};
use anyhow::{Context, anyhow};
use clap::{Args, ValueEnum, value_parser};
use url::Url;

use self::report::Report;
use self::survey::Survey;
use self::week::WeekReport;
use crate::clients::github::{GitHub, GitHubError, LocalPacer, Options, RepoClient};
use crate::clients::outbound;
use crate::clock::Clock;
use crate::model::github::Repository;
use crate::model::{Day, InstallationId, days};

#[derive(Args)]
pub struct Preview {
    /// The repository, as owner/name
    #[arg(value_parser = RepoName::parse)]
    repository: RepoName,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// How many days of Actions runs to look at
    #[arg(long, default_value_t = 14, value_parser = value_parser!(i64).range(1..=90))]
    days: i64,
    /// The most failed jobs to read, newest first, and the most passing ones
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    jobs: usize,
    /// The most open issues whose comments are read, liveliest first
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    issues: usize,
    /// GitHub's API; for Enterprise Server, its URL with /api/v3
    #[arg(
        long,
        value_name = "URL",
        env = "ALIBI_GITHUB_API_URL",
        hide_env_values = true
    )]
    #[arg(default_value = "https://api.github.com")]
    github_api_url: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Each crash, with the open issues that it matches
    Text,
    /// The week's triage view, as for a job summary
    Markdown,
    /// The same view, with the fields of the server's API
    Json,
}

#[derive(Clone)]
struct RepoName {
    owner: String,
    name: String,
}

impl Preview {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        // Not left to clap, whose error would quote a password in the URL.
        let api_url = parse_base_url(&self.github_api_url);
        let github = connect(api_url.map_err(|error| anyhow!("ALIBI_GITHUB_API_URL: {error}"))?)?;
        let repo = self.repository.look_up(&github).await?;
        // A personal token has no installation, and the client ignores this one.
        let client = github.repo(InstallationId(0), repo.id, &repo.full_name);

        let settings = settings(&client).await?;
        let mut survey = Survey::new(&client, &repo, &settings);
        let now = Clock::system().now();
        let is_week = self.format != Format::Text;
        let since = match is_week {
            // The week's view counts whole days.
            true => Day::of(now - days(self.days)).start(),
            false => now - days(self.days),
        };
        let result = async {
            survey.read_open_issues(self.issues).await?;
            survey.read_jobs(since, self.jobs, is_week).await?;
            match is_week {
                true => survey.read_fixes(since, self.issues).await,
                false => Ok(()),
            }
        };
        let result = result.await;

        let report = Report {
            repo: &repo,
            days: self.days,
            results: &survey.finish(),
            is_complete: result.is_ok(),
        };
        let mut output = anstream::stdout();
        match self.format {
            Format::Text => write!(output, "{report}")?,
            Format::Markdown => writeln!(
                output,
                "{}",
                WeekReport::of(&report, &settings, now).markdown()
            )?,
            Format::Json => writeln!(
                output,
                "{}",
                WeekReport::of(&report, &settings, now).json()?
            )?,
        }
        result.context("the preview is incomplete")?;
        Ok(ExitCode::SUCCESS)
    }
}

impl RepoName {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [owner, name] if !owner.is_empty() && !name.is_empty() => Ok(Self {
                owner: owner.to_owned(),
                name: name.to_owned(),
            }),
            _ => Err("expected owner/name, such as apache/arrow"),
        }
    }

    async fn look_up(&self, github: &GitHub) -> anyhow::Result<Repository> {
        let Self { owner, name } = self;
        let found = github.repository_named(owner, name).await;
        found.map_err(|error| match error {
            GitHubError::NotFound(_) => {
                anyhow!("{owner}/{name} does not exist, or GITHUB_TOKEN may not read it")
            }
            error => {
                anyhow!(error).context(format!("cannot read {owner}/{name} with GITHUB_TOKEN"))
            }
        })
    }
}

fn connect(api_url: Url) -> anyhow::Result<GitHub> {
    let token = std::env::var("GITHUB_TOKEN").unwrap_or_default();
    anyhow::ensure!(
        !token.trim().is_empty(),
        "GITHUB_TOKEN is not set, and GitHub gives out logs only with a token. \
         With the GitHub CLI: export GITHUB_TOKEN=$(gh auth token)"
    );
    let options = Options {
        api_url,
        clock: Clock::system(),
        pacer: Arc::new(LocalPacer::new(Duration::ZERO, Clock::system())),
        observer: None,
        stall_limit: outbound::STALL_LIMIT,
    };
    GitHub::with_token(token.trim().into(), options)
}

async fn settings(client: &RepoClient) -> anyhow::Result<RepoConfig> {
    let path = RepoSettings::PATH;
    let text = client.file(path).await;
    let text = text.with_context(|| format!("cannot read {path}"))?;
    RepoConfig::parse(&text.unwrap_or_default())
        .map_err(|error| anyhow!("{path}: {}", report::printable(&error.to_string())))
}
