//! `alibi serve` as a child process, for what needs signals, replicas or the program's output.

use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;

use super::Deployment;
use crate::github::loopback_client;

const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

static LISTENING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)listening.*?(127\.0\.0\.1:\d+)").expect("bad pattern"));

/// It is killed when dropped.
pub struct Process {
    child: Child,
    output: watch::Receiver<String>,
    url: String,
}

impl Process {
    /// Returns once the server is listening.
    pub async fn start(deployment: &Deployment) -> Self {
        let mut command = deployment.command(&["serve"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("cannot start alibi");
        let (sink, output) = watch::channel(String::new());
        tokio::spawn(collect(child.stdout.take().expect("piped"), sink.clone()));
        tokio::spawn(collect(child.stderr.take().expect("piped"), sink));

        let mut process = Self {
            child,
            output,
            url: String::new(),
        };
        process.url = format!("http://{}", process.wait_for_output(&LISTENING).await);
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id().expect("alibi has ended")
    }

    /// The most memory that it has held so far, as text.
    pub fn peak_memory(&self) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id()));
        let kibibytes = status.ok().and_then(|status| {
            let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
            line.split_whitespace().nth(1)?.parse::<u64>().ok()
        });
        kibibytes.map_or("measured only on Linux".into(), |peak| {
            format!("{} MiB", peak / 1024)
        })
    }

    /// Without a final slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Standard output and standard error so far.
    pub fn output(&self) -> String {
        self.output.borrow().clone()
    }

    /// Waits until the output matches, and gives the pattern's first group.
    pub async fn wait_for_output(&self, pattern: &Regex) -> String {
        let mut output = self.output.clone();
        let Ok(text) = output.wait_for(|text| pattern.is_match(text)).await else {
            panic!("alibi ended without printing {pattern}:\n{}", self.output());
        };
        pattern.captures(&text).expect("it matched")[1].to_owned()
    }

    /// Waits until the queue is empty. Another process can only be polled.
    pub async fn drain(&self) {
        let metrics = format!("{}/metrics", self.url);
        let client = loopback_client();
        loop {
            let asked = Instant::now();
            let response = client.get(&metrics).send().await.expect("alibi is gone");
            let gauges = response.text().await.expect("alibi is gone");
            if gauges.lines().any(|line| line == "alibi_queue_pending 0") {
                return;
            }
            // Counting a long queue is work, which would slow down what is being waited for.
            let pause = asked.elapsed() * 10;
            tokio::time::sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        }
    }

    /// Sends a signal, such as `STOP` or `CONT`.
    pub async fn signal(&self, name: &str) {
        let id = self.id();
        // The shell's own `kill` is there even where the program isn't.
        let mut shell = Command::new("sh");
        let sent = shell.args(["-c", &format!("kill -{name} {id}")]).status();
        assert!(sent.await.is_ok_and(|status| status.success()));
    }

    /// SIGTERM.
    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM").await;
        self.child.wait().await.expect("cannot wait for alibi")
    }

    /// SIGKILL.
    pub async fn kill(&mut self) {
        self.child.kill().await.expect("cannot kill alibi");
    }
}

async fn collect(stream: impl AsyncRead + Unpin, sink: watch::Sender<String>) {
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        // Cargo shows this only for a test that fails.
        eprintln!("{line}");
        sink.send_modify(|output| output.extend([&line, "\n"]));
    }
}
