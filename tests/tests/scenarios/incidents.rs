//! Damage to the heap that first shows at one commit is one incident.

use crate::prelude::*;

const AREAS: [&str; 12] = [
    "Sort", "Join", "Cast", "Take", "Hash", "Csv", "Json", "Ipc", "Scan", "Pivot", "Rank", "Window",
];
/// A write to freed memory, as AddressSanitizer reports it.
const CAUSE: Bug = LEDGER;

/// Twelve shards have crashed, and `JOB` is still running.
async fn shards_crash(bot: &TestBot) -> Build {
    let shards = AREAS.map(|area| format!("test ({area})"));
    let jobs: Vec<_> = shards.iter().map(String::as_str).chain([JOB]).collect();
    let build = bot.start_run(TRUNK, &jobs).await;
    bot.act(|repo| {
        for (shard, area) in shards.iter().zip(AREAS) {
            repo.finish_job(build.run, shard, (&damaged_heap_in(area)).into());
        }
    })
    .await;
    build
}

async fn incident() -> (TestBot, Number) {
    let bot = TestBot::start().await;
    bot.finish(&shards_crash(&bot).await, JOB, CAUSE).await;
    let issue = bot.only_issue();
    (bot, issue)
}

async fn pull_meets(bot: &TestBot, author: &str, area: &str) -> Number {
    bot.pull_run(author, &damaged_heap_in(area)).await
}

#[tokio::test]
async fn the_checkers_report_takes_the_lead_when_it_arrives() {
    let bot = TestBot::start().await;
    let build = shards_crash(&bot).await;
    let issue = bot.only_issue();
    bot.text(issue).has("no checker's report");

    bot.finish(&build, JOB, CAUSE).await;

    let text = bot.text(bot.only_issue());
    Text(bot.thread(issue).title).has(CAUSE.culprit());
    assert_eq!(text.signatures().len(), 13);
    let (_, bystanders) = text.0.split_once("### Bystanders").unwrap();
    assert!(
        AREAS
            .iter()
            .all(|area| bystanders.contains(&format!("{area}.Runs")))
    );
}

#[tokio::test]
async fn it_leads_too_if_it_came_first_and_a_second_bad_write_is_another_bug() {
    let bot = TestBot::start().await;
    let issue = bot.track(CAUSE).await;

    bot.finish(&shards_crash(&bot).await, JOB, PARSER).await;

    assert_eq!(bot.issues().len(), 2);
    assert_eq!(bot.text(issue).signatures().len(), 13);
    Text(bot.thread(issue).title).has(CAUSE.culprit());
}

#[tokio::test]
async fn a_title_that_a_person_chose_stays() {
    let bot = TestBot::start().await;
    let (build, title) = (shards_crash(&bot).await, "Master is on fire");
    let issue = bot.only_issue();
    (bot.act(|repo| repo.edit(issue, MAINTAINER, Some(title), None))).await;

    bot.finish(&build, JOB, CAUSE).await;

    assert_eq!(bot.thread(issue).title, title);
}

#[tokio::test]
async fn damage_that_was_there_before_is_no_part_of_it() {
    let bot = TestBot::start().await;
    let older = bot.track(&damaged_heap_in(AREAS[0])).await;
    bot.push(TRUNK, "Carry on").await;

    shards_crash(&bot).await;

    let tracked = bot
        .issues()
        .into_iter()
        .map(|it| bot.text(it).signatures().len());
    assert_eq!(Vec::from_iter(tracked), [1, 11]);
    bot.text(older).lacks("incident");
}

#[tokio::test]
async fn a_pull_request_is_known_in_the_same_test_and_possible_in_yet_another() {
    let bot = TestBot::start().await;
    let early = pull_meets(&bot, "erin", "Limit").await;
    assert_eq!(bot.verdicts(early), [New]);
    bot.finish(&shards_crash(&bot).await, JOB, CAUSE).await;
    let issue = bot.only_issue();

    bot.assert_known(pull_meets(&bot, "alice", "Csv").await, issue);
    for pull in [early, pull_meets(&bot, "bob", "Union").await] {
        assert_eq!(bot.verdicts(pull), [Possible]);
        bot.comment(pull).has(issue).has("damage to the heap");
    }
    assert_eq!(bot.verdicts(bot.pull_run("chen", PARSER).await), [New]);
}

#[tokio::test]
async fn the_fix_ends_it_for_all() {
    let (bot, issue) = incident().await;
    let stale = pull_meets(&bot, "alice", "Csv").await;

    bot.fix(issue).await;

    assert_eq!(bot.verdicts(stale), [Fixed]);
    assert_eq!(
        bot.verdicts(pull_meets(&bot, "bob", "Hash").await),
        [Returned]
    );
    assert_eq!(bot.verdicts(pull_meets(&bot, "chen", "Union").await), [New]);
}

#[tokio::test]
async fn so_does_a_revert_once_every_job_has_passed() {
    let bot = TestBot::start().await;
    let guilty = bot.land("dana").await;
    (bot.run_jobs(TRUNK, [damage("linux", "Csv"), damage("macos", "Ipc")])).await;
    let (issue, stale) = (bot.only_issue(), pull_meets(&bot, "alice", "Ipc").await);
    bot.revert(guilty).await;

    let build = bot.start_run(TRUNK, &["linux", "macos"]).await;
    bot.finish(&build, "linux", Outcome::Passed).await;
    assert!(bot.is_open(issue));
    bot.finish(&build, "macos", Outcome::Passed).await;

    assert!(!bot.is_open(issue));
    assert_eq!(bot.verdicts(stale), [Fixed]);
}

#[tokio::test]
async fn a_job_that_reports_after_the_fix_opens_nothing() {
    let bot = TestBot::start().await;
    let build = shards_crash(&bot).await;
    bot.fix(bot.only_issue()).await;

    bot.finish(&build, JOB, CAUSE).await;

    assert!(!bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn split_gives_a_bystander_its_own_issue_which_the_fix_does_not_end() {
    let (bot, issue) = incident().await;
    let pull = pull_meets(&bot, "alice", "Csv").await;

    bot.command(issue, &format!("split {}", bot.signature(pull)))
        .await;
    bot.fix(issue).await;

    bot.text(issue).lacks("Csv.Runs");
    bot.assert_known(pull, bot.issues()[1]);
}

#[tokio::test]
async fn splitting_the_lead_leaves_the_issue_to_the_bystanders() {
    let (bot, issue) = incident().await;
    let lead = bot.text(issue).signatures().remove(0);

    bot.command(issue, &format!("split {lead}")).await;

    assert_eq!(bot.signature(bot.issues()[1]), lead);
    bot.text(issue)
        .lacks(CAUSE.culprit())
        .has("no checker's report");
    assert_eq!(bot.text(issue).signatures().len(), 12);
}

#[tokio::test]
async fn the_bystanders_follow_a_link_or_a_duplicate() {
    for is_linked in [true, false] {
        let (bot, issue) = incident().await;
        let theirs = bot
            .file_issue(MAINTAINER, "Pages are freed too early")
            .await;

        match is_linked {
            true => drop(bot.command(issue, &format!("link {theirs}")).await),
            false => bot.close(issue, CloseReason::Duplicate(Some(theirs))).await,
        }

        assert!(!bot.is_open(issue));
        bot.text(theirs).has("### Bystanders");
        bot.assert_known(pull_meets(&bot, "alice", "Csv").await, theirs);
    }
}

fn damage(job: &'static str, area: &str) -> (&'static str, Outcome) {
    (job, Outcome::from(&damaged_heap_in(area)))
}

fn open_issues(bot: &TestBot) -> Vec<Number> {
    Vec::from_iter(bot.issues().into_iter().filter(|it| bot.is_open(*it)))
}

#[tokio::test]
async fn damage_that_moves_to_other_tests_while_the_incident_goes_on_is_part_of_it() {
    let bot = TestBot::start().await;
    for area in &AREAS[..3] {
        bot.push(TRUNK, "Carry on").await;
        let build = bot.start_run(TRUNK, &["plain", JOB]).await;
        bot.finish(&build, "plain", &damaged_heap_in(area)).await;
        bot.finish(&build, JOB, CAUSE).await;
    }
    let pull = pull_meets(&bot, "alice", "Union").await;
    pull_meets(&bot, "bob", "Union").await;

    bot.assert_known(pull, bot.only_issue());
    assert_eq!(bot.text(bot.only_issue()).signatures().len(), 5);
}

#[tokio::test]
async fn without_a_checker_a_later_abort_joins_once_an_earlier_one_shows_beside_it() {
    let bot = TestBot::start().await;
    (bot.run_jobs(TRUNK, [damage("linux", "Csv"), damage("macos", "Ipc")])).await;
    let issue = bot.only_issue();
    bot.push(TRUNK, "Carry on").await;
    let build = bot.start_run(TRUNK, &["linux", "macos"]).await;

    bot.finish(&build, "linux", &damaged_heap_in("Sort")).await;
    assert_eq!(open_issues(&bot).len(), 2);
    bot.finish(&build, "macos", &damaged_heap_in("Ipc")).await;

    assert_eq!(open_issues(&bot), [issue]);
    bot.text(issue).has("Sort.Runs");
}

#[tokio::test]
async fn a_nightly_checker_leads_although_it_first_runs_at_a_later_commit() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    for _ in 0..2 {
        bot.push(TRUNK, "Carry on").await;
        (bot.run_jobs(TRUNK, [damage("linux", "Csv"), damage("macos", "Ipc")])).await;
    }

    bot.run(TRUNK, CAUSE).await;

    Text(bot.thread(bot.only_issue()).title).has(CAUSE.culprit());
}

#[tokio::test]
async fn jobs_that_report_out_of_order_end_in_one_issue() {
    let bot = TestBot::start().await;
    let first = bot.start_run(TRUNK, &["linux", "macos"]).await;
    bot.push(TRUNK, "Carry on").await;
    bot.run_jobs(TRUNK, [damage("macos", "Ipc")]).await;

    bot.finish(&first, "linux", &damaged_heap_in("Csv")).await;
    bot.finish(&first, "macos", &damaged_heap_in("Ipc")).await;

    let [issue] = open_issues(&bot)[..] else {
        panic!("expected one open issue");
    };
    assert_eq!(bot.text(issue).signatures().len(), 2);
}

#[tokio::test]
async fn opening_one_of_its_crashes_takes_an_incident_out_of_the_overflow_issue() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    bot.finish(&shards_crash(&bot).await, JOB, CAUSE).await;
    let overflow = bot.only_issue();
    let cause = bot.text(overflow).signatures().remove(0);

    bot.command(overflow, &format!("open {cause}")).await;

    let issue = bot.issues()[1];
    assert_eq!(open_issues(&bot), [issue]);
    assert_eq!(bot.text(issue).signatures().len(), 13);
}

#[tokio::test]
async fn a_pull_without_the_fix_does_not_vouch_for_one_that_has_it() {
    let (bot, issue) = incident().await;
    let stale = bot.open_pull("alice").await;
    let slow = bot.start_run(stale, &[JOB]).await;
    bot.fix(issue).await;
    bot.finish(&slow, JOB, &damaged_heap_in("Union")).await;

    let again = pull_meets(&bot, "dana", "Union").await;

    assert_eq!(
        (bot.verdicts(again), open_issues(&bot)),
        (vec![New], vec![])
    );
}

#[tokio::test]
async fn the_reopened_issue_says_which_bystander_is_back() {
    let (bot, issue) = incident().await;
    bot.fix(issue).await;

    let back = bot.trunk_run(&damaged_heap_in("Csv")).await.commit;

    assert_eq!(open_issues(&bot), [issue]);
    let text = bot.text(issue).0;
    let marked: Vec<_> = text.lines().filter(|it| it.contains("**back**")).collect();
    assert_eq!(marked.len(), 1);
    Text(marked[0].to_owned()).has("Csv.Runs").has(back.short());
}

#[tokio::test]
async fn a_second_bug_that_joined_later_leaves_when_the_first_is_reverted() {
    let bot = TestBot::start().await;
    let guilty = bot.land("dana").await;
    (bot.run_jobs(TRUNK, [damage("plain", "Csv"), (JOB, CAUSE.into())])).await;
    let issue = bot.only_issue();
    bot.push(TRUNK, "Bring another bug").await;
    (bot.run_jobs(TRUNK, [damage("plain", "Ipc"), (JOB, CAUSE.into())])).await;
    bot.text(bot.only_issue()).has("Ipc.Runs");
    bot.revert(guilty).await;

    for _ in 0..3 {
        bot.push(TRUNK, "Carry on").await;
        (bot.run_jobs(TRUNK, [damage("plain", "Ipc"), (JOB, Outcome::Passed)])).await;
    }

    assert!(!bot.is_open(issue));
    assert_eq!(bot.verdicts(bot.pull_run("dana", CAUSE).await), [Returned]);
    bot.assert_known(pull_meets(&bot, "alice", "Ipc").await, bot.issues()[1]);
}

#[tokio::test]
async fn damage_that_moves_on_a_branch_without_the_fix_opens_nothing() {
    let (bot, issue) = incident().await;
    bot.configure("trunks = [\"release\"]").await;
    bot.act(|repo| repo.create_branch("release")).await;
    bot.fix(issue).await;

    let build = bot.start_run("release", &[JOB, "plain"]).await;
    bot.finish(&build, JOB, CAUSE).await;
    bot.finish(&build, "plain", &damaged_heap_in("Union")).await;

    assert_eq!(bot.issues(), [issue]);
}
