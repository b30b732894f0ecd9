//! A fix on the default branch reaches a release branch only by a backport.

use crate::prelude::*;

pub const RELEASES: [&str; 2] = ["release/1.0", "release/2.0"];
const RELEASE: &str = RELEASES[0];

async fn with_releases() -> TestBot {
    let bot = TestBot::start().await;
    bot.configure("trunks = [\"release/*\"]").await;
    for branch in RELEASES {
        bot.act(|repo| repo.create_branch(branch)).await;
        bot.push(branch, "Set the version").await;
    }
    bot
}

/// A crash that the release branches have too. Gives its issue and its fix on the default branch.
pub async fn fixed_on_trunk() -> (TestBot, Number, Sha) {
    let bot = with_releases().await;
    let issue = bot.track(LEDGER).await;
    let fix = bot.fix(issue).await;
    (bot, issue, fix)
}

pub fn picked_from(commit: &Sha) -> String {
    format!("Keep the entry alive\n\n(cherry picked from commit {commit})")
}

fn to_release() -> Proposal {
    Proposal::by("alice").against(RELEASE)
}

fn notices(bot: &TestBot, issue: Number) -> Vec<Text> {
    Vec::from_iter(
        bot.thread(issue)
            .comments_by_bot()
            .map(|it| Text(it.body.clone())),
    )
}

#[tokio::test]
async fn a_pull_is_told_to_update_only_once_its_base_has_a_backport() {
    let (bot, _, fix) = fixed_on_trunk().await;
    let stale = bot.pull_run(to_release(), LEDGER).await;
    (bot.comment(stale).has("needs a backport")).lacks("update your branch from");

    let backport = bot.push(RELEASE, &picked_from(&fix)).await;

    assert_eq!(bot.verdicts(stale), [Fixed]);
    (bot.comment(stale).has(backport.short())).has("update your branch from `release/1.0`");
    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Returned]
    );
}

#[tokio::test]
async fn a_backport_that_still_crashes_is_not_excused_and_counts_when_squashed() {
    let (bot, issue, fix) = fixed_on_trunk().await;
    let pick = Change::new("alice", picked_from(&fix));

    let backport = bot.pull_run(to_release().with_commit(pick), LEDGER).await;
    assert_eq!(bot.verdicts(backport), [Returned]);

    bot.merge(backport).await;
    bot.run(RELEASE, LEDGER).await;
    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn a_pick_of_a_backport_counts_and_a_pick_of_another_commit_does_not() {
    let (bot, _, fix) = fixed_on_trunk().await;
    let other = bot.push(TRUNK, "Carry on").await;
    bot.push(RELEASE, &picked_from(&other)).await;
    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Fixed]
    );

    let backport = bot.push(RELEASES[1], &picked_from(&fix)).await;
    bot.push(RELEASE, &picked_from(&backport)).await;

    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Returned]
    );
}

#[tokio::test]
async fn a_crash_on_a_release_trunk_is_said_once_with_the_branches_that_lack_the_fix() {
    let (bot, issue, fix) = fixed_on_trunk().await;
    assert_eq!(notices(&bot, issue), []);

    bot.run(RELEASE, LEDGER).await;
    let said = notices(&bot, issue);
    bot.push(RELEASE, "Carry on").await;
    bot.run(RELEASE, LEDGER).await;

    assert!(!bot.is_open(issue));
    assert_eq!((notices(&bot, issue), said.len()), (said.clone(), 1));
    (said[0].has(fix.short()).has(RELEASES[0]).has(RELEASES[1])).lacks("`master`");

    bot.push(RELEASES[0], &picked_from(&fix)).await;
    notices(&bot, issue)[0].has(RELEASES[1]).lacks(RELEASES[0]);
    bot.push(RELEASES[1], &picked_from(&fix)).await;
    notices(&bot, issue)[0].has("No branch").lacks(RELEASES[0]);
}

#[tokio::test]
async fn a_breakage_closes_although_a_release_trunk_has_it_until_its_own_revert() {
    let bot = TestBot::start().await;
    bot.configure("trunks = [\"release/*\"]").await;
    let guilty = bot.land("dana").await;
    bot.run(TRUNK, LEDGER).await;
    bot.act(|repo| repo.create_branch(RELEASE)).await;
    let revert = bot.revert(guilty).await;
    bot.run(TRUNK, Outcome::Passed).await;

    bot.push(RELEASE, "Set the version").await;
    let crashed = bot.run(RELEASE, LEDGER).await.commit;

    let issue = bot.only_issue();
    assert!(!bot.is_open(issue));
    notices(&bot, issue)[0].has(RELEASE).has(revert.short());
    bot.comment(bot.pull_run(to_release(), LEDGER).await)
        .has("needs a backport");

    bot.push(RELEASE, &format!("Revert \"{}\"", bot.thread(guilty).title))
        .await;
    bot.run(RELEASE, Outcome::Passed).await;
    notices(&bot, issue)[0].has("No branch");
    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Returned]
    );

    // A force push takes that revert away again, and Alibi still comes to rest.
    bot.act(|repo| repo.git.branches.insert(RELEASE.into(), crashed))
        .await;
    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Fixed]
    );
}

#[tokio::test]
async fn a_pick_of_the_fixing_pulls_own_commit_counts_before_its_merge_and_after() {
    let bot = with_releases().await;
    let issue = bot.track(LEDGER).await;
    let fixing = bot
        .open_pull(Proposal::by("dana").saying(format!("Fixes {issue}")))
        .await;
    let pick = picked_from(&bot.with_repo(|repo| repo.pull(fixing).head.clone()));
    bot.push(RELEASE, &pick).await;
    bot.merge(fixing).await;
    bot.wait(40 * DAY).await;

    let unmerged = Proposal::by("bob").against(RELEASES[1]);
    for pull in [to_release(), unmerged.with_commit(Change::new("bob", pick))] {
        assert_eq!(bot.verdicts(bot.pull_run(pull, LEDGER).await), [Returned]);
    }
}

#[tokio::test]
async fn a_fix_that_was_picked_from_the_release_branch_is_there_already() {
    let bot = with_releases().await;
    let issue = bot.track(LEDGER).await;
    let first = bot.push(RELEASE, "Keep the entry alive").await;

    bot.push(TRUNK, &format!("{}\nFixes {issue}", picked_from(&first)))
        .await;

    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Returned]
    );
}

#[tokio::test]
async fn after_a_closing_by_hand_a_pick_of_the_head_may_be_the_fix() {
    let bot = with_releases().await;
    let issue = bot.track(LEDGER).await;
    let head = bot.push(TRUNK, "Keep the entry alive").await;
    bot.close(issue, CloseReason::Completed).await;

    bot.push(RELEASE, &picked_from(&head)).await;

    assert_eq!(
        bot.verdicts(bot.pull_run(to_release(), LEDGER).await),
        [Possible]
    );
}

#[tokio::test]
async fn a_pull_that_takes_a_suspect_to_a_release_branch_is_not_excused() {
    let bot = with_releases().await;
    bot.trunk_run(Outcome::Passed).await;
    let faulty = bot.merge(bot.open_pull("dana").await).await;
    bot.run(TRUNK, LEDGER).await;
    bot.fix(bot.only_issue()).await;

    let port = to_release().with_commit(Change::new("alice", picked_from(&faulty)));
    let port = bot.pull_run(port, LEDGER).await;

    assert_eq!(bot.verdicts(port), [Possible]);
    bot.comment(port).lacks("backport");
}
