//! `alibi serve`: the server, its log, and a clean stop on a signal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use alibi_config::{ServerConfig, ServerFlags};
use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::clock::Clock;
use crate::server::Server;

#[derive(Args)]
pub struct Serve {
    /// How much to log: error, warn, info or debug
    #[arg(
        long,
        env = "ALIBI_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info"
    )]
    log_level: Level,
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, env = "ALIBI_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    #[command(flatten)]
    settings: ServerFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let config = ServerConfig::load(&self.settings)?;
        self.start_logging();
        let stop_signal = stop_signal()?;
        let server = Server::start_with(config, Clock::system()).await?;
        if let Some(link) = server.setup_link() {
            _ = writeln!(
                io::stdout(),
                "\nAlibi has no GitHub App yet. To make one, open\n\n    {link}\n"
            );
        }
        stop_signal.await;
        tracing::info!("stopping");
        server.stop().await;
        Ok(ExitCode::SUCCESS)
    }

    fn start_logging(&self) {
        // Libraries stay quiet: at their lower levels they log requests and rows, secrets included.
        let levels = Targets::new()
            .with_default(Level::ERROR)
            .with_target(env!("CARGO_CRATE_NAME"), self.log_level);
        let log = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let log = match (self.log_format, io::stderr().is_terminal()) {
            (Some(LogFormat::Text), _) | (None, true) => {
                let has_color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
                log.with_ansi(has_color).boxed()
            }
            (Some(LogFormat::Json), _) | (None, false) => {
                log.json().flatten_event(true).with_span_list(false).boxed()
            }
        };
        tracing_subscriber::registry().with(log).with(levels).init();
    }
}

/// Listens from the call on, so that a signal during start-up still stops the server cleanly.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    // Left alone, it would end the process. Once it is caught, the write fails as on a full disk.
    const FILE_SIZE_EXCEEDED: SignalKind = SignalKind::from_raw(25);
    drop(signal(FILE_SIZE_EXCEEDED)?);

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
