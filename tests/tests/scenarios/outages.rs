//! The store goes away and comes back under real server processes: a full disk, a lost replica,
//! a database that restarts. Other processes live in real time and can only be polled.

#![cfg(target_os = "linux")]

use std::time::Duration;

use alibi_bot::Clock;
use axum::http::StatusCode;
use tokio::process::Command;

use crate::doctor::doctor;
use crate::operators::refusal;
use crate::prelude::*;

/// Only a fault takes this long, however busy the machine is.
const HUNG: Duration = Duration::from_mins(15);

async fn eventually(what: &str, condition: impl AsyncFn() -> bool) {
    let poll = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let outcome = tokio::time::timeout(HUNG, poll).await;
    outcome.unwrap_or_else(|_| panic!("waited in vain until {what}"));
}

async fn probe(server: &Process, route: &str) -> StatusCode {
    let request = loopback_client().get(format!("{}{route}", server.url()));
    request.send().await.unwrap().status()
}

fn send_webhooks_to(bot: &TestBot, server: &Process) {
    bot.github.world().app.webhook_url = format!("{}/webhook", server.url());
}

async fn install(bot: &TestBot, server: &Process) {
    send_webhooks_to(bot, server);
    bot.github.world().install(bot.repo);
    come_to_rest(bot, server).await;
}

async fn come_to_rest(bot: &TestBot, server: &Process) {
    eventually("all work was done", async || {
        bot.deliver_webhooks().await;
        server.drain().await;
        bot.github.world().site.outbox.lock().waiting.is_empty()
    })
    .await;
}

/// A run whose jobs all end at once. Its webhooks stay in the outbox.
fn run(bot: &TestBot, on: impl Into<Trigger>, outcomes: &[Outcome]) {
    let names: Vec<_> = (0..outcomes.len())
        .map(|it| format!("shard-{it}"))
        .collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    bot.with_repo(|repo| {
        let run = repo.start_run(on.into(), &names);
        for (name, outcome) in names.iter().zip(outcomes) {
            repo.finish_job(run, name, outcome.clone());
        }
    });
}

async fn sightings(server: &Process) -> usize {
    let request = loopback_client().get(format!("{}/api/v1/admin/export", server.url()));
    let export = request.bearer_auth(ADMIN_TOKEN).send().await.unwrap();
    let export = export.text().await.unwrap();
    export.matches(r#"{"table":"sightings","#).count()
}

/// While `fail` lasts a crash is refused, and after `mend` Alibi asks for it again by itself.
async fn assert_recovers(bot: &TestBot, server: &Process, fail: impl Future, mend: impl Future) {
    install(bot, server).await;
    run(bot, TRUNK, &[LEDGER.into()]);
    come_to_rest(bot, server).await;
    let pull = bot.with_repo(|repo| repo.open_pull("alice".into()));
    come_to_rest(bot, server).await;

    fail.await;
    run(bot, pull, &[LEDGER.into()]);
    let mut answers = Vec::new();
    for webhook in bot.github.take_webhooks() {
        answers.extend(bot.github.deliver(&webhook).await);
    }
    assert!(answers.contains(&StatusCode::SERVICE_UNAVAILABLE));
    assert_eq!(probe(server, "/readyz").await, 503);
    assert_eq!(probe(server, "/healthz").await, 200);

    mend.await;
    eventually("the pull request was told", async || {
        bot.deliver_webhooks().await;
        !bot.is_silent(pull)
    })
    .await;
    come_to_rest(bot, server).await;
    assert_eq!(probe(server, "/readyz").await, 200);
    bot.assert_known(pull, bot.only_issue());
    assert_eq!(sightings(server).await, 2);
}

/// The kernel refuses every write beyond the limit, as it does on a full disk.
async fn limit_file_size(server: &Process, bytes: &str) {
    let mut prlimit = Command::new("prlimit");
    prlimit.args([
        format!("--pid={}", server.id()),
        format!("--fsize={bytes}:"),
    ]);
    assert!(prlimit.status().await.unwrap().success());
}

#[tokio::test]
async fn a_full_disk_gets_503_until_there_is_room() {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().unset("ALIBI_DATABASE_URL");
    let server = Process::start(bot.deployment()).await;

    let fill = limit_file_size(&server, "0");
    let make_room = limit_file_size(&server, "unlimited");
    assert_recovers(&bot, &server, fill, make_room).await;
}

/// A PostgreSQL server that one test has to itself, so that it may stop it.
struct Cluster {
    port: u16,
    url: String,
}

impl Cluster {
    fn start() -> Self {
        // Below the ephemeral range, so that no connection takes the port during a restart.
        let mut ports = std::iter::repeat_with(|| fastrand::u16(20_000..30_000));
        let is_free = |port: u16| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok();
        let mut cluster = Self {
            // The next port is its pooler's.
            port: ports.find(|&it| is_free(it) && is_free(it + 1)).unwrap(),
            url: String::new(),
        };
        cluster.url = cluster.run("start").trim().to_owned();
        cluster
    }

    fn run(&self, action: &str) -> String {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/postgres");
        let mut command = std::process::Command::new(script);
        command.env("ALIBI_TEST_DATABASE_PORT", self.port.to_string());
        let output = command.arg(action).output().unwrap();
        assert!(
            output.status.success() || std::thread::panicking(),
            "{output:?}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    async fn bot(&self) -> TestBot {
        let bot = TestBot::stopped(Clock::system()).await;
        bot.deployment().set("ALIBI_DATABASE_URL", &self.url);
        bot
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("stop");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_is_away_gets_503_until_it_is_back() {
    let cluster = Cluster::start();
    let bot = cluster.bot().await;
    let server = Process::start(bot.deployment()).await;

    let halt = async { cluster.run("halt") };
    let resume = async { cluster.run("resume") };
    assert_recovers(&bot, &server, halt, resume).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn a_pooler_works_in_session_mode_and_stops_the_start_in_any_other() {
    let cluster = Cluster::start();
    let (bot, pooler) = (cluster.bot().await, cluster.run("pool"));
    let pool_by =
        |mode| (bot.deployment()).set("ALIBI_DATABASE_URL", pooler.trim().to_owned() + mode);

    pool_by("session");
    bot.start_process().await;
    bot.install().await;
    let issue = bot.track(LEDGER).await;
    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
    bot.stop().await;

    for mode in ["transaction", "statement"] {
        pool_by(mode);
        let complaint = refusal(bot.deployment(), &["serve"]).await;
        complaint.has("pool_mode = session").lacks("-password");
    }
    bot.deployment().forget_credentials();
    (doctor(&bot)
        .await
        .has("pool_mode = session")
        .has("1 fault."))
    .lacks("lets this user write");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_wrong_url_password_or_certificate_stops_the_start() {
    let cluster = Cluster::start();
    let bot = cluster.bot().await;
    let url = &cluster.url;
    let own_root = format!(
        "sslrootcert=/tmp/alibi-postgres-{}/server.crt",
        cluster.port
    );

    for (url, problem) in [
        (url.replace("throwaway", "wrong"), "authentication failed"),
        (format!("{url}_typo"), "does not exist"),
        (format!("{url}?colour=blue"), "ALIBI_DATABASE_URL"),
        (format!("{url}?sslmode=verify-full"), "certificate"),
        (format!("{url}?{own_root}"), "not valid for name"),
    ] {
        bot.deployment().set("ALIBI_DATABASE_URL", url);
        let complaint = refusal(bot.deployment(), &["serve"]).await;
        complaint.has(problem).lacks("-password");
    }

    let by_name = url.replace("127.0.0.1", "localhost");
    let verified = format!("{by_name}?sslmode=verify-full&{own_root}");
    bot.deployment().set("ALIBI_DATABASE_URL", verified);
    let server = Process::start(bot.deployment()).await;
    assert_eq!(probe(&server, "/readyz").await, 200);
}

/// Tries one replica after the other, as a load balancer would. Alibi asks again for what fails.
async fn deliver(bot: &TestBot, webhooks: &[Webhook], replicas: &[&Process]) {
    for (webhook, replica) in webhooks.iter().zip(replicas.iter().cycle()) {
        send_webhooks_to(bot, replica);
        bot.github.deliver(webhook).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn three_replicas_lose_and_repeat_nothing_through_a_kill_a_pause_and_a_database_restart() {
    let cluster = Cluster::start();
    let bot = cluster.bot().await;
    let start = || Process::start(bot.deployment());
    let (mut killed, paused, steady) = tokio::join!(start(), start(), start());
    install(&bot, &steady).await;

    let bugs = &BUGS[..3];
    let mut outcomes: Vec<Outcome> = bugs.iter().map(|bug| (*bug).into()).collect();
    outcomes.resize(10, Outcome::Passed);
    let (mut pulls, mut webhooks) = (Vec::new(), Vec::new());
    run(&bot, TRUNK, &outcomes);
    while webhooks.len() < 1000 {
        let author = format!("author-{}", pulls.len());
        let pull = bot.with_repo(|repo| repo.open_pull(author.as_str().into()));
        run(&bot, pull, &outcomes);
        pulls.push(pull);
        webhooks.extend(bot.github.take_webhooks());
    }

    deliver(&bot, &webhooks[..250], &[&killed, &paused, &steady]).await;
    killed.kill().await;
    deliver(&bot, &webhooks[250..500], &[&paused, &steady]).await;
    paused.signal("STOP").await;
    deliver(&bot, &webhooks[500..700], &[&steady]).await;
    // What the other two were doing can only end by being taken over.
    come_to_rest(&bot, &steady).await;
    paused.signal("CONT").await;
    deliver(&bot, &webhooks[700..800], &[&paused, &steady]).await;
    cluster.run("halt");
    deliver(&bot, &webhooks[800..850], &[&paused, &steady]).await;
    cluster.run("resume");
    deliver(&bot, &webhooks[850..], &[&paused, &steady]).await;

    let crashes = (pulls.len() + 1) * bugs.len();
    eventually("every crash was recorded", async || {
        come_to_rest(&bot, &steady).await;
        sightings(&steady).await >= crashes
    })
    .await;
    come_to_rest(&bot, &steady).await;
    assert_eq!(sightings(&steady).await, crashes);
    let open_issues = bot.issues().into_iter().filter(|it| bot.is_open(*it));
    assert_eq!(open_issues.count(), bugs.len());
    for pull in pulls {
        assert_eq!(bot.verdicts(pull), [Known; 3]);
    }
}
