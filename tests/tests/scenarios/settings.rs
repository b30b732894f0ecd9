//! `.github/alibi.toml`.

use crate::prelude::*;

const RUST_PANIC: &str = "\
test pool::returns_once ... 
thread 'pool::returns_once' panicked at src/pool.rs:58:13:
a connection came back twice
";

fn own_checks(bot: &TestBot) -> Vec<Check> {
    bot.with_repo(|repo| {
        repo.checks
            .iter()
            .filter(|it| it.is_by_bot)
            .cloned()
            .collect()
    })
}

#[tokio::test]
async fn first_sighting_opens_an_issue_but_excuses_nothing() {
    let bot = TestBot::start().await;
    bot.configure("open_issue = 'first-sighting'").await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull).has(bot.only_issue());
}

#[tokio::test]
async fn ignored_jobs_are_not_even_read() {
    let bot = TestBot::start().await;
    bot.configure("ignore_jobs = ['fuzz-*']").await;

    bot.run_jobs(TRUNK, [("fuzz-json", PARSER.into()), (JOB, LEDGER.into())])
        .await;

    bot.text(bot.only_issue()).has(LEDGER.culprit());
    assert_eq!(bot.github.calls(Route::LOG_BLOB).len(), 1);
}

#[tokio::test]
async fn panics_count_only_where_kinds_lists_them() {
    let bot = TestBot::start().await;
    bot.trunk_run(RUST_PANIC).await;
    assert_eq!(bot.issues(), []);

    bot.configure("kinds = ['panic']").await;
    bot.trunk_run(RUST_PANIC).await;
    bot.trunk_run(LEDGER).await;

    bot.text(bot.only_issue()).has("src/pool.rs");
}

#[tokio::test]
async fn new_crashes_can_go_without_a_comment() {
    let bot = TestBot::start().await;
    bot.configure("comment_on_new = false").await;

    let pull = bot.pull_run("alice", LEDGER).await;
    assert!(bot.is_silent(pull));

    let issue = bot.track(LEDGER).await;
    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn a_known_crash_never_hides_a_new_one_beside_it() {
    let bot = TestBot::start().await;
    bot.configure("comment_on_new = false").await;
    bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(pull, [("linux", LEDGER.into()), ("macos", PARSER.into())])
        .await;

    assert_eq!(bot.verdicts(pull), [New, Known]);
}

#[tokio::test]
async fn routes_give_an_issue_its_labels_and_assignees() {
    let bot = TestBot::start().await;
    bot.configure(
        "labels = ['ci']
         [[route]]
         paths = ['src/ledger/**']
         labels = ['storage']
         assignees = ['maintainer']",
    )
    .await;

    let (routed, other) = (bot.track(LEDGER).await, bot.track(PARSER).await);

    assert_eq!(bot.labels(routed), ["ci", "storage"]);
    assert_eq!(bot.thread(routed).assignees, [MAINTAINER.into()].into());
    assert_eq!(bot.labels(other), ["ci"]);
    assert!(bot.thread(other).assignees.is_empty());
}

#[tokio::test]
async fn an_assignee_who_has_left_does_not_cost_the_issue() {
    let bot = TestBot::start().await;
    bot.configure("[[route]]\npaths = ['src/**']\nassignees = ['long-gone']")
        .await;

    bot.trunk_run(LEDGER).await;

    assert!(bot.thread(bot.only_issue()).assignees.is_empty());
    let refused = std::mem::take(&mut bot.github.world().misconduct);
    assert_eq!(refused.len(), 1, "{refused:?}");
}

#[tokio::test]
async fn a_wrapper_of_the_projects_own_passes_the_blame_on() {
    let bot = TestBot::start().await;
    bot.configure("[rules]\nwrappers = ['ledger::Store::*']")
        .await;

    let issue = bot.track(LEDGER).await;

    Text(bot.thread(issue).title).has("ledger::Keeper::Compact");
}

#[tokio::test]
async fn a_dry_run_writes_nothing_and_records_what_it_would_have() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true\nretry = true").await;

    bot.trunk_run(LEDGER).await;
    bot.trunk_run(Outcome::Passed).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.command(pull, "help").await;
    bot.command(pull, "retry").await;
    bot.configure("dry_run = true\nretry = maybe").await;

    assert!(bot.github.writes().is_empty());
    Text(bot.export().await)
        .has("verdict=known")
        .has("alibi:signature");
}

#[tokio::test]
async fn what_a_dry_run_learnt_counts_afterwards() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;
    bot.trunk_run(LEDGER).await;

    bot.configure("").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.assert_known(pull, bot.only_issue());
}

#[tokio::test]
async fn settings_from_before_the_installation_apply_from_the_start() {
    let bot = TestBot::uninstalled().await;
    bot.configure("dry_run = true").await;
    bot.github
        .inject(Fault::Error.on(Route("GET /contents/*")).times(2));
    bot.hold_webhooks();
    bot.install().await;
    bot.trunk_run(LEDGER).await;

    bot.release_webhooks().await;

    assert_eq!(bot.sightings().await, 1);
    assert!(bot.github.writes().is_empty());
}

#[tokio::test]
async fn only_the_default_branchs_settings_count() {
    let bot = TestBot::start().await;
    let muzzle = Change::new("alice", "Hush").writing(SETTINGS_FILE, "ignore_jobs = ['*']");

    let proposal = Proposal::by("alice").without_fork().with_commit(muzzle);
    let pull = bot.pull_run(proposal, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn deleting_the_file_restores_the_defaults() {
    let bot = TestBot::start().await;
    bot.configure("ignore_jobs = ['*']").await;

    let removal = Change::new(MAINTAINER, "Use the defaults").deleting(SETTINGS_FILE);
    bot.act(|repo| repo.push(TRUNK, removal)).await;
    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues().len(), 1);
}

#[tokio::test]
async fn broken_settings_keep_the_last_good_ones_and_are_reported_once() {
    let bot = TestBot::start().await;
    bot.configure("labels = ['ci']").await;
    bot.github
        .inject(Fault::ErrorAfterEffect.on(Route("POST /check-runs")));

    let broken = bot.configure("labels = ['other']\n\ndryrun = true").await;
    bot.restart().await;
    bot.wait(DAY).await;
    let issue = bot.track(LEDGER).await;

    assert_eq!(bot.labels(issue), ["ci"]);
    let [check] = &own_checks(&bot)[..] else {
        panic!("expected one check run");
    };
    assert_eq!(check.head, broken);
    assert_eq!(check.output["annotations"][0]["start_line"], 3);
    Text(check.output["summary"].to_string())
        .has("dryrun")
        .has("keeps the last good settings");

    bot.configure("labels = ['other']").await;
    assert_eq!(bot.labels(bot.track(PARSER).await), ["other"]);
    assert_eq!(own_checks(&bot).len(), 1);
}

#[tokio::test]
async fn nothing_is_written_while_changed_settings_cannot_be_read() {
    let bot = TestBot::start().await;
    (bot.github).inject(Fault::Error.on(Route("GET /contents/*")).always());
    bot.configure("dry_run = true").await;

    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn stored_crashes_keep_their_signatures_when_the_rules_change() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let signature = bot.signature(issue);

    (bot.configure("[rules]\nwrappers = ['ledger::Store::*', 'ledger::Keeper::*']")).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.assert_known(pull, issue);
    assert_eq!(bot.signature(pull), signature);
    bot.comment(pull).has("in `ledger::Loop::Tick`");
}
