//! Many new crashes at once make one overflow issue.

use crate::prelude::*;

#[tokio::test]
async fn one_commit_opens_three_issues_and_then_the_overflow() {
    let bot = TestBot::start().await;

    bot.run_jobs(TRUNK, BUGS.map(|bug| (bug.area, bug.into())))
        .await;

    let issues = bot.issues().into_iter();
    let mut tracked: Vec<_> = issues.map(|it| bot.text(it).signatures().len()).collect();
    tracked.sort();
    assert_eq!(tracked, [1, 1, 1, 5]);
}

#[tokio::test]
async fn one_day_opens_five_and_the_next_day_starts_afresh() {
    let bot = TestBot::start().await;
    for bug in &BUGS[..7] {
        bot.trunk_run(*bug).await;
    }
    let issues = bot.issues();
    assert_eq!(issues.len(), 5 + 1);
    bot.assert_known(bot.pull_run("alice", BUGS[6]).await, issues[5]);

    bot.wait(DAY).await;
    bot.trunk_run(BUGS[6]).await;
    assert_eq!(bot.issues(), issues, "the overflow issue keeps what it has");

    let own = bot.track(BUGS[7]).await;
    assert!(!issues.contains(&own));
}

#[tokio::test]
async fn open_takes_a_signature_out_of_the_overflow_issue() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    bot.trunk_run(PARSER).await;
    let overflow = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let signature = bot.signature(pull);

    bot.command(overflow, &format!("open {signature}")).await;

    let [_, own] = bot.issues()[..] else {
        panic!("expected two issues");
    };
    bot.assert_known(pull, own);
    bot.text(overflow).has(PARSER.culprit()).lacks(signature);
}

#[tokio::test]
async fn closing_the_overflow_issue_fixes_nothing() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    let overflow = bot.track(LEDGER).await;

    bot.close(overflow, CloseReason::NotPlanned).await;
    let next = bot.track(PARSER).await;

    assert!(bot.is_open(next));
    bot.text(next).has(PARSER.culprit());
    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [Known]);
}

/// Every crash goes to the overflow issue.
async fn flooded(crashes: &[(&str, String)]) -> (TestBot, Number, Number) {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    (bot.run_jobs(
        TRUNK,
        crashes.iter().map(|(job, _)| (*job, Outcome::Passed)),
    ))
    .await;
    let suspect = bot.land("dana").await;
    (bot.run_jobs(TRUNK, crashes.iter().map(|(job, log)| (*job, log.into())))).await;
    let overflow = bot.only_issue();
    (bot, overflow, suspect)
}

fn two_bugs() -> [(&'static str, String); 2] {
    [LEDGER, PARSER].map(|bug| (bug.area, bug.to_string()))
}

#[tokio::test]
async fn the_overflow_issue_shows_jobs_and_suspects_with_the_most_telling_first() {
    let crashes = [
        ("bare", BARE_MESSAGE.to_owned()),
        ("plain", PARSER.as_bare_signal()),
        ("gdb", damaged_heap_in("Csv")),
        ("lsan", leak_of(64)),
        ("asan", LEDGER.to_string()),
    ];

    let (bot, overflow, suspect) = flooded(&crashes).await;

    let text = bot.text(overflow);
    let rows: Vec<_> = text
        .0
        .lines()
        .filter(|it| it.starts_with("| `") || it.starts_with("| ["))
        .collect();
    assert_eq!(rows.len(), crashes.len());
    for (row, (job, _)) in rows.into_iter().zip(crashes.iter().rev()) {
        Text(row.to_owned()).has(format!("[`{job}`](")).has(suspect);
    }
}

#[tokio::test]
async fn it_says_how_to_merge_them_all_and_closes_when_none_is_left() {
    let (bot, overflow, _) = flooded(&two_bugs()).await;
    bot.text(overflow).has("`/alibi merge all into #N`");
    let theirs = bot.file_issue(MAINTAINER, "The allocator is broken").await;

    bot.command(overflow, &format!("merge all into {theirs}"))
        .await;

    assert!(!bot.is_open(overflow));
    assert_eq!(bot.text(theirs).signatures().len(), 1);
    bot.assert_known(bot.pull_run("alice", PARSER).await, theirs);
}

#[tokio::test]
async fn a_revert_empties_it_too_and_a_crash_that_comes_back_is_tracked_anew() {
    let (bot, overflow, suspect) = flooded(&two_bugs()).await;
    let stale = bot.pull_run("alice", PARSER).await;
    bot.revert(suspect).await;

    bot.run_jobs(TRUNK, [(LEDGER.area, Outcome::Passed)]).await;
    bot.text(overflow)
        .has(PARSER.culprit())
        .lacks(LEDGER.culprit());
    bot.run_jobs(TRUNK, [(PARSER.area, Outcome::Passed)]).await;

    assert!(!bot.is_open(overflow));
    assert_eq!(bot.verdicts(stale), [Fixed]);
    let next = bot.track(PARSER).await;
    assert!(next != overflow && bot.is_open(next));
}

#[tokio::test]
async fn an_empty_one_that_a_maintainer_reopens_stays_open() {
    let (bot, overflow, _) = flooded(&two_bugs()[..1]).await;
    bot.command(overflow, "open").await;
    assert!(!bot.is_open(overflow));

    bot.act(|repo| repo.reopen(overflow, MAINTAINER)).await;

    assert!(bot.is_open(overflow));
}

#[tokio::test]
async fn a_crash_that_is_ignored_or_has_ended_leaves_the_list_and_is_not_merged() {
    let bugs = [0, 1, 2].map(|n| (BUGS[n].area, BUGS[n].to_string()));
    let (bot, overflow, suspect) = flooded(&bugs).await;
    let ignored = bot.signature(bot.pull_run("alice", BUGS[2]).await);
    bot.command(overflow, &format!("ignore {ignored}")).await;
    bot.revert(suspect).await;
    bot.run_jobs(TRUNK, [(LEDGER.area, Outcome::Passed)]).await;
    let left = bot.signature(overflow);
    let theirs = bot.file_issue(MAINTAINER, "The parser is broken").await;

    bot.command(overflow, &format!("merge all into {theirs}"))
        .await;

    assert_eq!(bot.signature(theirs), left);
    assert_eq!(bot.verdicts(bot.pull_run("bob", LEDGER).await), [Returned]);
}

#[tokio::test]
async fn it_closes_when_its_last_crash_is_gone() {
    let (bot, overflow, _) = flooded(&[(JOB, LEDGER.to_string())]).await;
    bot.wait(15 * DAY).await;

    bot.trunk_runs(15, Outcome::Passed).await;
    assert!(bot.is_open(overflow));
    bot.wait(DAY).await;

    assert!(!bot.is_open(overflow));
}
