//! `alibi doctor` and `alibi health`: is this deployment in order, and is its server up?

mod app;
mod checks;
mod ci_tokens;
mod holds;
mod local;
mod result;
mod sign_in;
mod webhooks;

use std::io::{self, Write};
use std::process::ExitCode;

use alibi_config::{ServerConfig, ServerFlags, ServerSettings};
use anstyle::{AnsiColor, Style};
use clap::Args;

use self::result::{CheckResult, Health};
use crate::clients::outbound;

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    settings: ServerFlags,
}

#[derive(Args)]
pub struct HealthCheck {
    #[command(flatten)]
    settings: ServerFlags,
}

impl Doctor {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut faults = 0;
        let mut report = |result: CheckResult| {
            faults += usize::from(result.health == Health::Faulty);
            // The exit code still tells the outcome to a reader that has left.
            _ = print(&result);
        };
        match ServerConfig::load(&self.settings) {
            Ok(settings) => checks::examine(&settings, report).await,
            Err(error) => report(CheckResult::faulty("Settings", error.to_string())),
        }
        let (summary, code) = match faults {
            0 => ("No faults.".to_owned(), ExitCode::SUCCESS),
            1 => ("1 fault.".to_owned(), ExitCode::FAILURE),
            _ => (format!("{faults} faults."), ExitCode::FAILURE),
        };
        _ = writeln!(io::stdout(), "\n{summary}");
        Ok(code)
    }
}

impl HealthCheck {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let listen = ServerSettings::load(&self.settings)?.listen;
        let status = outbound::ask_local_server(listen, "healthz").await?;
        anyhow::ensure!(status.is_success(), "the server answered {status}");
        Ok(ExitCode::SUCCESS)
    }
}

fn print(result: &CheckResult) -> io::Result<()> {
    let (word, color) = match result.health {
        Health::Good => ("ok", AnsiColor::Green),
        Health::Doubtful => ("check", AnsiColor::Yellow),
        Health::Faulty => ("FAULT", AnsiColor::Red),
    };
    let (mark, bold) = (color.on_default().bold(), Style::new().bold());
    let CheckResult { subject, text, .. } = result;
    let mut out = anstream::stdout();
    writeln!(
        out,
        "{mark}{word:<6}{mark:#} {bold}{subject:<14}{bold:#} {text}"
    )?;
    match &result.mend {
        Some(mend) => writeln!(out, "{:21} {mend}", ""),
        None => Ok(()),
    }
}
