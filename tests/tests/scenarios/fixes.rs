//! From the fix to the crash's return. Ancestry decides, never the date.

use crate::prelude::*;

const RELEASE: &str = "release/2.x";

#[tokio::test]
async fn a_pull_request_that_claims_the_fix_and_crashes_is_unfixed() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.act(|repo| repo.edit(pull, "alice", None, Some(&format!("Closes {issue}."))))
        .await;

    assert_eq!(bot.verdicts(pull), [Unfixed]);
    bot.comment(pull).has(issue);
}

#[tokio::test]
async fn merely_mentioning_the_issue_claims_nothing() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let body = format!("CI may hit {issue}. Fixes {issue}0.");
    let pull = bot
        .pull_run(Proposal::by("alice").saying(body), LEDGER)
        .await;

    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn code_without_the_fix_is_told_to_update() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let slow = bot.start_run(pull, &[JOB]).await;
    let fix = bot.fix(issue).await;

    bot.finish(&slow, JOB, LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Fixed]);
    bot.comment(pull).has(fix.short()).has(issue);

    // A re-run builds the same merge commit, however late it is.
    bot.rerun(&slow, LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Fixed]);
    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn known_becomes_fixed_when_a_pull_request_closes_the_issue() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let cure = Proposal::by("bob").saying(format!("Fixes {issue}"));
    let cure = bot.open_pull(cure).await;

    let fix = bot.merge(cure).await;

    assert_eq!(bot.verdicts(pull), [Fixed]);
    bot.comment(pull).has(fix.short());
}

#[tokio::test]
async fn a_crash_on_a_head_with_the_fix_has_returned() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.fix(issue).await;

    bot.act(|repo| repo.update_pull(pull)).await;
    bot.run(pull, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Returned]);
    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn so_has_one_in_a_merge_with_a_base_that_has_the_fix() {
    let bot = TestBot::start().await;
    let old = bot.trunk_run(LEDGER).await;
    bot.fix(bot.only_issue()).await;

    let behind = Proposal::by("alice").starting_at(&old.commit);
    let pull = bot.pull_run(behind, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Returned]);
}

#[tokio::test]
async fn without_a_commit_the_trunks_head_stands_in_but_is_not_called_the_fix() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let before = bot.pull_run("alice", LEDGER).await;
    let head = bot.push(TRUNK, "Carry on").await;

    bot.close(issue, CloseReason::Completed).await;
    let after = bot.pull_run("bob", LEDGER).await;

    assert_eq!(bot.verdicts(before), [Fixed]);
    bot.comment(before).lacks(head.short());
    assert_eq!(bot.verdicts(after), [Returned]);
}

#[tokio::test]
async fn a_crash_never_seen_elsewhere_is_not_excused_as_fixed() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.command(pull, "open").await;

    bot.fix(bot.only_issue()).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn unknown_ancestry_is_only_possible() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;
    bot.push(TRUNK, "Carry on").await;
    bot.github.inject(Fault::Error.on(Route::COMPARE).always());

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn a_release_branch_needs_a_backport_until_fixed_by_names_one() {
    let bot = TestBot::start().await;
    bot.configure("trunks = ['release/*']").await;
    let issue = bot.track(LEDGER).await;
    bot.act(|repo| repo.create_branch(RELEASE)).await;
    bot.fix(issue).await;
    let to_release = || Proposal::by("alice").against(RELEASE);

    bot.run(RELEASE, LEDGER).await;
    let before = bot.pull_run(to_release(), LEDGER).await;
    assert_eq!(bot.verdicts(before), [Fixed]);
    bot.comment(before).has("backport");
    assert!(!bot.is_open(issue));

    let backport = bot.push(RELEASE, "Keep the entry alive").await;
    bot.command(issue, &format!("fixed-by {}", backport.short()))
        .await;
    let after = bot.pull_run(to_release(), LEDGER).await;
    bot.comment(before).has(backport.short()).lacks("backport");
    assert_eq!(bot.verdicts(after), [Returned]);
}

#[tokio::test]
async fn fixed_by_takes_a_merged_pull_request() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let cure = bot.open_pull("bob").await;
    let fix = bot.merge(cure).await;
    bot.push(TRUNK, "Carry on").await;
    bot.close(issue, CloseReason::Completed).await;

    bot.command(issue, &format!("fixed-by {cure}")).await;

    assert_eq!(bot.verdicts(pull), [Fixed]);
    bot.comment(pull).has(fix.short());
}

#[tokio::test]
async fn only_code_with_the_fix_reopens_the_issue() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let slow = bot.start_run(TRUNK, &[JOB]).await;
    bot.fix(issue).await;

    bot.finish(&slow, JOB, LEDGER).await;
    bot.rerun(&slow, LEDGER).await;
    assert!(!bot.is_open(issue));

    let relapse = bot.trunk_run(LEDGER).await;
    assert!(bot.is_open(bot.only_issue()));
    bot.text(issue).has(relapse.commit.short());
    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
}

#[tokio::test]
async fn a_run_that_began_before_the_close_does_not_reopen() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let slow = bot.start_run(TRUNK, &[JOB]).await;
    bot.close(issue, CloseReason::Completed).await;

    bot.finish(&slow, JOB, LEDGER).await;

    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn two_unrelated_pull_requests_with_the_fix_reopen_it() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;

    let first = bot.pull_run("alice", LEDGER).await;
    bot.pull_run("bob", LEDGER).await;

    assert!(bot.is_open(issue));
    bot.assert_known(first, issue);
}

#[tokio::test]
async fn a_second_fix_is_the_one_that_counts() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    let second_fix = bot.fix(issue).await;

    assert_eq!(bot.verdicts(pull), [Fixed]);
    bot.comment(pull).has(second_fix.short());
    assert!(!bot.is_open(issue));
}

#[tokio::test]
async fn reopening_by_hand_makes_the_crash_known_again_to_code_without_the_fix() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.fix(issue).await;

    bot.act(|repo| repo.reopen(issue, MAINTAINER)).await;

    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn a_persons_issue_reopens_too() {
    let bot = TestBot::start().await;
    let report = bot.file_issue("rita", &pasted(LEDGER)).await;
    bot.fix(report).await;

    bot.trunk_run(LEDGER).await;

    assert!(bot.is_open(report));
    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_locked_issue_gets_one_linked_successor() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.fix(issue).await;
    bot.act(|repo| repo.lock(issue, MAINTAINER)).await;

    let successor = bot.track(LEDGER).await;
    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues(), [issue, successor]);
    assert!(!bot.is_open(issue) && bot.is_open(successor));
    bot.text(successor).has(issue);
    assert_eq!(bot.signature(successor), bot.signature(issue));
    bot.assert_known(bot.pull_run("alice", LEDGER).await, successor);
}

#[tokio::test]
async fn a_commit_message_claims_the_fix_too() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let cure = Change::new("alice", format!("Hold the entry\n\nFixes {issue}"));

    let pull = (bot.pull_run(Proposal::by("alice").with_commit(cure), LEDGER)).await;

    assert_eq!(bot.verdicts(pull), [Unfixed]);
}

#[tokio::test]
async fn a_rebuild_that_may_have_merged_the_fix_is_not_told_to_update() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let start = || bot.act(|repo| repo.set_status(&pull.into(), JENKINS_CONTEXT, "pending", None));
    start().await;
    bot.fix(issue).await;
    bot.jenkins_fails(pull, LEDGER).await;
    assert_eq!(bot.verdicts(pull), [Fixed]);

    start().await;
    bot.jenkins_fails(pull, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn an_issue_that_another_repositorys_commit_closed_reopens() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let foreign = bot
        .another_repo("acme/allocator")
        .push(TRUNK, "Hold the entry")
        .await;
    let closer = Closer::Commit(foreign);
    (bot.act(|repo| repo.close(issue, MAINTAINER, CloseReason::Completed, closer))).await;

    bot.trunk_run(LEDGER).await;

    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn an_upstream_issue_is_claimed_by_its_full_name_alone() {
    let bot = TestBot::start().await;
    let upstream = bot.another_repo("acme/allocator");
    upstream.install().await;
    let report = upstream.file_issue("rita", "No details, sorry.").await;
    let name = format!("acme/allocator{report}");
    bot.open_pull("rolf").await;
    bot.command(bot.track(LEDGER).await, &format!("link {name}"))
        .await;

    for (named, verdict) in [(name, Unfixed), (report.to_string(), Known)] {
        let claim = Proposal::by("alice").saying(format!("Fixes {named}"));
        assert_eq!(bot.verdicts(bot.pull_run(claim, LEDGER).await), [verdict]);
    }
}

#[tokio::test]
async fn nothing_from_before_a_fix_excuses_code_that_has_it_whatever_becomes_of_the_issue() {
    let fates: [fn(&mut Repo, Number); 3] = [
        |repo, issue| repo.reopen(issue, MAINTAINER),
        |repo, issue| repo.delete_issue(issue, MAINTAINER),
        |repo, issue| {
            repo.reopen(issue, MAINTAINER);
            repo.close(issue, MAINTAINER, CloseReason::NotPlanned, Closer::Hand);
        },
    ];
    for fate in fates {
        let bot = TestBot::start().await;
        let issue = bot.track(LEDGER).await;
        let stale = bot.open_pull("alice").await;
        let slow = bot.start_run(stale, &[JOB]).await;
        bot.fix(issue).await;
        let guilty = bot.pull_run("bob", LEDGER).await;

        bot.act(|repo| fate(repo, issue)).await;
        bot.finish(&slow, JOB, LEDGER).await;

        // The stale one crashed after the fix landed, but without it.
        assert_eq!([stale, guilty].map(|it| bot.verdicts(it)), [[Known], [New]]);
        bot.comment(guilty)
            .has("only one in code from after that counts");
    }
}

#[tokio::test]
async fn the_merge_that_a_kept_workspace_prints_first_is_not_what_was_tested() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", Outcome::Passed).await;
    bot.fix(issue).await;

    bot.run(pull, LEDGER).await;

    assert_eq!(bot.verdicts(pull), [Returned]);
}
