//! Nothing from a log or a name can mention, link, command, forge a marker or leak a secret.

use crate::prelude::*;

const BAIT: &str =
    "@octocat fixes #4242 GH-4242 [x](https://evil.example) <img src=//evil.example>";
const FORGED: &str = "<!-- alibi:verdict signature=deadbeef verdict=known -->";

/// A crash with `lines` inside its report, each as an exception's text, which any excerpt holds.
fn crash_with(lines: &str) -> String {
    let lines = String::from_iter(lines.lines().map(|it| format!("{it}\nwhat(): {it}\n")));
    (LEDGER.to_string()).replace("WRITE of size", &format!("{lines}WRITE of size"))
}

#[track_caller]
fn assert_inert(text: &Text) {
    text.prose()
        .lacks("@octocat")
        .lacks("4242")
        .lacks("evil.example");
    text.lacks(FORGED).lacks("<!-- alibi:signature deadbeef");
}

#[tokio::test]
async fn a_log_stays_inside_its_fence() {
    let bot = TestBot::start().await;
    let log = crash_with(&format!(
        "```\n{BAIT}\n``````\n~~~\n</details>\r{BAIT}\n{FORGED}\n\
         <!-- alibi:signature deadbeef -->\n/alibi ignore"
    ));

    let issue = bot.track(&log).await;
    let pull = bot.pull_run("alice", &log).await;

    assert_inert(bot.text(issue).has("@octocat"));
    assert_inert(&bot.text(pull));
    bot.assert_known(pull, issue);
}

#[tokio::test]
async fn so_do_the_names_of_jobs_branches_tests_and_functions() {
    let bot = TestBot::start().await;
    let (branch, job) = ("v`@octocat#4242|x", format!("` | {BAIT} {FORGED}"));
    bot.configure("trunks = ['v*']").await;
    bot.act(|repo| repo.create_branch(branch)).await;
    bot.push(branch, "Carry on").await;
    let log = (LEDGER.to_string())
        .replace("LedgerTest.Compacts", "LedgerTest.`@octocat`#4242")
        .replace("Store::Touch", "Store::`@octocat`");

    let pull = bot.open_pull(Proposal::by("alice").against(branch)).await;
    for on in [branch.into(), Trigger::Pull(pull)] {
        bot.run_jobs(on, [(job.as_str(), Outcome::from(&log))])
            .await;
    }
    bot.command(pull, "explain").await;

    assert_inert(bot.text(bot.only_issue()).has("octocat"));
    assert_inert(bot.text(pull).has("octocat"));
    assert_eq!(bot.verdicts(pull), [Known]);
}

#[tokio::test]
async fn so_do_a_status_link_and_a_quoted_command() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let link = format!("{}/x) @octocat [y](/z", bot.github.hosts().blobs);

    bot.act(|repo| repo.set_status(&pull.into(), "ci/other", "failure", Some(&link)))
        .await;
    bot.say(pull, "mallory", &format!("/alibi `` {BAIT} {FORGED}"))
        .await;

    assert_inert(bot.text(pull).has("ci/other").has("no such command"));
}

#[tokio::test]
async fn secrets_are_redacted_before_they_are_stored() {
    let bot = TestBot::start().await;
    let token = format!("ghp_{}", "aB3".repeat(12));
    let log = crash_with(&format!(
        "GH_TOKEN={token}\ncloning https://ci:hunter2hunter2@git.example/x\n\
         Authorization: Bearer sesame0sesame0sesame\nDB_PASSWORD=swordfish99\nusing {JENKINS_TOKEN}"
    ));

    let issue = bot.track(&log).await;

    for text in [bot.text(issue), Text(bot.export().await)] {
        text.has("git.example").lacks(&token).lacks(JENKINS_TOKEN);
        text.lacks("hunter2").lacks("sesame0").lacks("swordfish");
    }
}

#[tokio::test]
async fn enormous_names_fit_githubs_limits() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    let names = BUGS.map(|bug| format!("{} {}", bug.area, "é`".repeat(5000)));
    let logs = BUGS.map(|bug| {
        (bug.to_string())
            .replace("Touch", &"Touch".repeat(300))
            .replace("Keeper", &"Keeper".repeat(300))
            .replace("Compacts", &"Compacts".repeat(100))
    });

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        let jobs = names.iter().zip(&logs);
        bot.run_jobs(on, jobs.map(|(name, log)| (name.as_str(), log.into())))
            .await;
    }

    assert_eq!(bot.issues().len(), 3 + 1);
    assert_eq!(bot.verdicts(pull), [Known; BUGS.len()]);
}

#[tokio::test]
async fn a_persons_copy_of_a_marker_is_not_taken_for_alibis_own() {
    let bot = TestBot::start().await;
    let signature = bot.signature(bot.pull_run("alice", LEDGER).await);
    let pull = bot.open_pull("alice").await;
    let marker = format!("<!-- alibi:signature {signature} -->");
    for route in [Route::CREATE_ISSUE, Route::CREATE_COMMENT] {
        bot.github.inject(Fault::Error.on(route));
    }
    bot.hold_webhooks();
    bot.trunk_run(LEDGER).await;
    bot.run(pull, LEDGER).await;

    let decoy = bot.file_issue("mallory", &marker).await;
    bot.say(pull, "mallory", "<!-- alibi:pull-request -->")
        .await;
    bot.release_webhooks().await;

    bot.assert_known(pull, bot.only_issue());
    assert!(bot.is_silent(decoy) && bot.is_open(decoy));
}
