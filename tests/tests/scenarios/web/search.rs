//! What the search box finds.

use super::*;

const NOTHING: [&str; 0] = [];

/// A crash whose stack ends before its test, so that any test can have it.
fn during(test: &str) -> String {
    let log = LEDGER.to_string().replace(&LEDGER.test(), test);
    let lines = log.split_inclusive('\n');
    lines.filter(|line| !line.contains("TestBody")).collect()
}

#[tokio::test]
async fn any_test_own_frame_file_or_fingerprint_finds_a_signature() {
    let bot = TestBot::start().await;
    let issue = bot.track(&during(&LEDGER.test())).await;
    bot.track(PARSER).await;
    // A log's second test that dies the same way gets no fingerprint of its own.
    let twice = during(&LEDGER.test()) + &during("AuditTest.ReplaysAtNight");
    bot.pull_run("alice", &twice).await;
    bot.pull_run("bob", LEDGER.by_another_path()).await;
    let details = public_json(&bot, &signature_path(&bot, issue)).await;
    let fingerprints = details["fingerprints"].as_array().unwrap();
    assert_eq!(fingerprints.len(), 2);

    for text in [
        "AuditTest.ReplaysAtNight",
        "replaysat",
        "AtNight",
        "LedgerTest.ShutsDown",
        "ledger::Keeper::Compact",
        "ledger::Loop::Shutdown(bool)",
        "ledger::Loop<int, Key>::Shutdown(std::function<void (int)>, bool) const",
        "ledger::Loop::Shutdown (this=0x7fffffffe190, count=5)",
        "ledger::(anonymous namespace)::Loop::Shutdown()",
        r"ledger\loop.cc(33)",
        "ledger::Store::Expire",
        "src/ledger/keeper.cc",
        "/another/machine/src/ledger/loop.cc:33:5",
        fingerprints[1].as_str().unwrap(),
    ] {
        assert_eq!(found(&bot, text).await, [bot.signature(issue)], "{text}");
    }
    assert_eq!(found(&bot, "keeper.cc").await.len(), 2);
    for text in [
        "__libc_start_main",
        "gtest.cc",
        "Keeper::Touch",
        "Shutdown() nothing",
        "Shutdown (nothing)",
    ] {
        assert_eq!(found(&bot, text).await, NOTHING, "{text}");
    }
}

#[tokio::test]
async fn a_path_finds_it_as_the_log_or_the_repository_has_it() {
    let bot = TestBot::start().await;
    let change = Change::new("alice", "Add the store").writing("src/store.cc", "");
    bot.act(|repo| repo.push(TRUNK, change)).await;
    let log = LEDGER.to_string().replace(&LEDGER.file(), "src/store.cc");
    let issue = bot.track(&log).await;

    for text in [
        "src/store.cc",
        "/home/runner/work/widgets/widgets/src/store.cc:114:9",
    ] {
        assert_eq!(found(&bot, text).await, [bot.signature(issue)], "{text}");
    }
}

#[tokio::test]
async fn an_issues_number_matches_whole() {
    let bot = TestBot::start().await;
    let first = bot.track(LEDGER).await;
    for _ in 2..16 {
        bot.file_issue("reporter", "The manual has a typo.").await;
    }
    let sixteenth = bot.track(PARSER).await;
    assert_eq!((first.0, sixteenth.0), (1, 16));

    for text in ["#1", "1", "https://github.com/acme/widgets/issues/1"] {
        assert_eq!(found(&bot, text).await, [bot.signature(first)], "{text}");
    }
    assert_eq!(found(&bot, "#16").await, [bot.signature(sixteenth)]);
}

#[tokio::test]
async fn names_follow_merges_and_splits() {
    let bot = TestBot::start().await;
    let mut issues = Vec::new();
    for &bug in &BUGS[..3] {
        issues.push(bot.track(bug).await);
    }
    let ids = Vec::from_iter(issues.iter().map(|&it| bot.signature(it)));
    let names = [
        ids[2].clone(),
        issues[2].to_string(),
        BUGS[2].test(),
        BUGS[2].file(),
    ];

    bot.command(issues[2], &format!("merge into {}", ids[1]))
        .await;
    bot.command(issues[1], &format!("merge into {}", ids[0]))
        .await;
    for name in &names {
        assert_eq!(found(&bot, name).await, ids[..1], "{name}");
    }

    bot.command(issues[0], &format!("split {}", ids[2])).await;
    for name in &names {
        assert_eq!(found(&bot, name).await, ids[2..], "{name}");
    }
    assert_eq!(found(&bot, &ids[1]).await, ids[..1]);
}

#[tokio::test]
async fn a_predecessor_and_an_upstream_issue_find_it() {
    let bot = TestBot::start().await;
    let first = bot.track(LEDGER).await;
    let id = bot.signature(first);
    bot.fix(first).await;
    bot.act(|repo| repo.lock(first, MAINTAINER)).await;
    let second = bot.track(LEDGER).await;
    assert_ne!(first, second);
    bot.command(second, "link vendor/allocator#77").await;

    for text in [
        &first.to_string(),
        &second.to_string(),
        "vendor/allocator#77",
        "#77",
    ] {
        assert_eq!(found(&bot, text).await, [&*id], "{text}");
    }
    assert_eq!(found(&bot, "vendor/other#77").await, NOTHING);
}

#[tokio::test]
async fn a_match_on_the_other_tab_is_pointed_to_unless_it_is_hidden() {
    let bot = TestBot::start().await;
    let seen = bot.track(LEDGER).await;
    bot.file_issue("carol", &pasted(PARSER)).await;
    let repo = repo_path(&bot);
    let pointers = async |query: &str| {
        let shown = page(&bot, &format!("{repo}?{query}")).await;
        let answer = public_json(&bot, &format!("{repo}/signatures?{query}")).await;
        let links = all(r#"a match under\s+<a href="(.*?)""#, &shown);
        assert_eq!(links.is_empty(), answer["also_in"].is_null(), "{query}");
        links
    };

    assert_eq!(pointers("q=parser").await, ["?q=parser&list=pasted"]);
    assert_eq!(
        pointers("q=ledger&list=pasted").await,
        ["?q=ledger&list=seen"]
    );
    assert_eq!(pointers("q=ledger").await, NOTHING);

    bot.command(seen, "hide").await;
    assert_eq!(pointers("q=ledger&list=pasted").await, NOTHING);
    assert_eq!(found(&bot, &LEDGER.file()).await, NOTHING);
}
