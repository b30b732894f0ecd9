//! `alibi jobs`: what ran out of retries, and giving it another try.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::ensure;
use clap::{Args, Subcommand};
use reqwest::Method;

use super::access::{Access, AccessFlags};
use crate::server::admin;
use crate::server::operator::{Exhausted, JobList, Purpose, Replay, ReplayReport, Replayed};
use crate::store::queue::ReplayState;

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
    /// List the exhausted jobs with their last errors, and how replays went (the default)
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
            Access::Remote(server) => server.jobs().await?,
        };
        let mut out = anstream::stdout();
        if self.json {
            return Ok(writeln!(out, "{}", serde_json::to_string(&list)?)?);
        }
        for job in &list.jobs {
            print_exhausted(&mut out, job)?;
        }
        // One that failed is among the exhausted jobs again.
        for replay in (list.replays.iter()).filter(|it| it.replay.state != ReplayState::Failed) {
            print_replay(&mut out, replay)?;
        }
        for name in &list.on_hold {
            writeln!(
                out,
                "{name} is on hold until its .github/alibi.toml is mended."
            )?;
        }
        let (pending, exhausted) = (list.overview.pending, list.overview.exhausted);
        writeln!(out, "{pending} pending, {exhausted} exhausted.")?;
        if exhausted > 0 {
            writeln!(out, "To try again: alibi jobs replay KEY, or --all.")?;
        }
        Ok(())
    }
}

fn print_exhausted(out: &mut impl Write, Exhausted { job, purpose }: &Exhausted) -> io::Result<()> {
    print_job(out, &job.key, purpose, Some(&job.error))?;
    if let Some(time) = job.replayed_at {
        writeln!(out, "  the replay of {} failed", time.strftime(MINUTE))?;
    }
    let failed_at = job.failed_at.strftime(MINUTE);
    write!(out, "  attempt {} failed at {failed_at}; ", job.attempts)?;
    match job.next_try {
        Some(time) => writeln!(out, "next try at {}\n", time.strftime(MINUTE)),
        None => writeln!(out, "no further try\n"),
    }
}

fn print_replay(
    out: &mut impl Write,
    ReplayReport { replay, purpose }: &ReplayReport,
) -> io::Result<()> {
    print_job(out, &replay.key, purpose, replay.error.as_deref())?;
    write!(
        out,
        "  the replay of {} ",
        replay.replayed_at.strftime(MINUTE)
    )?;
    match (replay.state, replay.next_try) {
        (ReplayState::Succeeded, _) => writeln!(out, "succeeded\n"),
        (ReplayState::OnHold, _) => writeln!(out, "waits for the settings file to be mended\n"),
        (ReplayState::Dropped, _) => writeln!(out, "was dropped: the App is not installed there\n"),
        (_, Some(time)) => writeln!(
            out,
            "has not ended; next try at {}\n",
            time.strftime(MINUTE)
        ),
        (_, None) => writeln!(out, "has not ended\n"),
    }
}

fn print_job(
    out: &mut impl Write,
    key: &str,
    purpose: &Purpose,
    error: Option<&str>,
) -> io::Result<()> {
    // Each may quote a stranger's text, which must not steer the terminal.
    let plain = |text: &str| text.replace(char::is_control, " ");
    let bold = Style::new().bold();
    writeln!(out, "{bold}{}{bold:#}", plain(key))?;
    let what = match &purpose.repository {
        Some(repository) => format!("{repository}: {}", purpose.description),
        None => purpose.description.clone(),
    };
    for line in [Some(what.as_str()), purpose.url.as_deref(), error]
        .into_iter()
        .flatten()
    {
        writeln!(out, "  {}", plain(line))?;
    }
    Ok(())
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
        if replayed > 0 {
            writeln!(io::stdout(), "To see how that goes: alibi jobs")?;
        }
        let unknown = unknown.join("`, `");
        ensure!(
            unknown.is_empty(),
            "no exhausted job has the key `{unknown}`"
        );
        Ok(())
    }
}
