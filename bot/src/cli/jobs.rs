//! `alibi jobs`: what ran out of retries, and giving it another try.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::ensure;
use clap::{Args, Subcommand};
use reqwest::Method;

use super::access::{Access, AccessFlags};
use crate::server::admin;
use crate::server::operator::{JobList, Replay, Replayed};
use crate::store::queue::ExhaustedJob;

const MINUTE: &str = "%F %R UTC";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
}

#[derive(Subcommand)]
enum Action {
    /// List the exhausted jobs with their last errors (the default)
    List(List),
    /// Give exhausted jobs all their attempts again
    Replay(ReplayJobs),
}

#[derive(Args)]
struct List {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    access: AccessFlags,
}

#[derive(Args)]
struct ReplayJobs {
    /// A job's key, as `alibi jobs` shows it
    #[arg(value_name = "KEY", required_unless_present = "all")]
    keys: Vec<String>,
    /// Every exhausted job
    #[arg(long, conflicts_with = "keys")]
    all: bool,
    #[command(flatten)]
    access: AccessFlags,
}

impl Jobs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self.action.unwrap_or(Action::List(self.list)) {
            Action::List(list) => list.run().await?,
            Action::Replay(replay) => replay.run().await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl List {
    async fn run(self) -> anyhow::Result<()> {
        let list: JobList = match &self.access.open().await? {
            Access::Direct(operator) => operator.jobs().await?,
            Access::Remote(server) => {
                let request = server.request(Method::GET, admin::JOBS);
                server.send(request).await?.json().await?
            }
        };
        let mut out = anstream::stdout();
        if self.json {
            return Ok(writeln!(out, "{}", serde_json::to_string(&list)?)?);
        }
        for job in &list.jobs {
            describe(&mut out, job)?;
        }
        let (pending, exhausted) = (list.overview.pending, list.overview.exhausted);
        writeln!(out, "{pending} pending, {exhausted} exhausted.")?;
        if exhausted > 0 {
            writeln!(out, "To try again: alibi jobs replay KEY, or --all.")?;
        }
        Ok(())
    }
}

fn describe(out: &mut impl Write, job: &ExhaustedJob) -> io::Result<()> {
    // Both may quote a stranger's text, which must not steer the terminal.
    let plain = |text: &str| text.replace(char::is_control, " ");
    let bold = Style::new().bold();
    writeln!(out, "{bold}{}{bold:#}", plain(&job.key))?;
    writeln!(out, "  {}", plain(&job.error))?;
    let failed_at = job.failed_at.strftime(MINUTE);
    write!(out, "  attempt {} failed at {failed_at}; ", job.attempts)?;
    match job.next_try {
        Some(time) => writeln!(out, "next try at {}\n", time.strftime(MINUTE)),
        None => writeln!(out, "no further try\n"),
    }
}

impl ReplayJobs {
    async fn run(self) -> anyhow::Result<()> {
        let Self { keys, all, access } = self;
        let replay = Replay { all, keys };
        let Replayed { replayed, unknown } = match &access.open().await? {
            Access::Direct(operator) => operator.replay(replay).await?,
            Access::Remote(server) => {
                let request = server.request(Method::POST, admin::REPLAY).json(&replay);
                server.send(request).await?.json().await?
            }
        };
        writeln!(io::stdout(), "{replayed} queued again.")?;
        let unknown = unknown.join("`, `");
        ensure!(
            unknown.is_empty(),
            "no exhausted job has the key `{unknown}`"
        );
        Ok(())
    }
}
