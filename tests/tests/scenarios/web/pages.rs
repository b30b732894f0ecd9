//! What the pages show, and what they do with bad requests and hostile text.

use super::*;

#[tokio::test]
async fn signatures_are_ranked_searched_filtered_and_paged() {
    let bot = TestBot::start().await;
    let (rare, common) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    for author in ["alice", "bob"] {
        bot.pull_run(author, PARSER).await;
    }
    bot.trunk_run(LEDGER).await;
    bot.command(rare, "label gpu").await;
    bot.fix(common).await;
    bot.file_issue("carol", &pasted(BUGS[2])).await;
    let (rare, common) = (&*bot.signature(rare), &*bot.signature(common));
    let show = async |query: &str| page(&bot, &(repo_path(&bot) + query)).await;

    assert_eq!(listed(&show("?q=&kind=&state=").await), [common, rare]);
    assert_eq!(listed(&show("?order=recent").await), [rare, common]);
    assert_eq!(listed(&show("?q=parser+touch").await), [common]);
    assert_eq!(listed(&show("?state=fixed").await), [common]);
    assert_eq!(listed(&show("?label=gpu").await), [rare]);
    show("?kind=leak").await.has("No signature matches");
    show("?list=pasted")
        .await
        .has(BUGS[2].culprit())
        .lacks(rare);

    let first = show("?limit=1").await;
    let second = show(&all(r#"rel="next" href="(.*?)""#, &first)[0]).await;
    assert_eq!([listed(&first), listed(&second)], [[common], [rare]]);
    second.lacks("Next page");
}

#[tokio::test]
async fn a_signatures_page_has_its_evidence() {
    let bot = TestBot::start().await;
    let green = bot.trunk_run(Outcome::Passed).await;
    let issue = bot.track(LEDGER).await;
    bot.trunk_run(Outcome::Passed).await;
    let build = bot.trunk_run(LEDGER.by_another_path()).await;
    let lookalike = bot.pull_run("alice", LEDGER.lookalike()).await;
    bot.command(issue, "label gpu").await;

    let page = page(&bot, &signature_path(&bot, issue)).await;

    let blamed = all(r#"(?s)"frame blamed".*?<code>(.*?)<"#, &page);
    assert_eq!(blamed[0], LEDGER.culprit());
    let (ours, theirs) = (bot.signature(issue), bot.signature(lookalike));
    page.has("2 sightings in the 30 days")
        .has("2 of 4 runs on master")
        .has(format!("/compare/{}...", green.commit))
        .has(bot.run_url(&build))
        .has("Joined through")
        .has("ledger::Keeper::Export")
        .has(format!("/alibi merge {theirs} into {ours}"))
        .has(format!("<b>{MAINTAINER}</b>"));
}

#[tokio::test]
async fn the_front_page_leads_to_the_latest_crashes() {
    let bot = TestBot::start().await;
    let mut paths = Vec::new();
    for &bug in &BUGS[..4] {
        paths.insert(0, signature_path(&bot, bot.track(bug).await));
    }

    let front = page(&bot, "/").await;

    assert_eq!(all(r#"href="\.(\S+/signatures/\w+)""#, &front), paths[..3]);
    front.lacks("`");
}

#[tokio::test]
async fn neither_a_pull_requests_own_crash_nor_a_fixed_one_is_called_flaky() {
    let bot = TestBot::start().await;
    let fixed = bot.track(PARSER).await;
    bot.fix(fixed).await;
    bot.trunk_run(Outcome::Passed).await;
    bot.pull_run("alice", Outcome::Passed).await;
    let own = bot.pull_run("bob", LEDGER).await;

    for path in [
        repo_path(&bot),
        signature_path(&bot, fixed),
        signature_path(&bot, own),
    ] {
        page(&bot, &path).await.lacks("flaky");
    }

    bot.pull_run("carol", LEDGER).await;
    page(&bot, &repo_path(&bot)).await.has("flaky");
}

#[tokio::test]
async fn a_merged_signatures_address_leads_on() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let old = signature_path(&bot, spare);

    bot.command(spare, &format!("merge into {kept}")).await;

    for path in [format!("/api/v1{old}"), old] {
        let answer = visit(&bot, &path).await;
        assert_eq!(answer.status, StatusCode::TEMPORARY_REDIRECT);
        assert_eq!(answer.header("location"), bot.signature(kept));
    }
    let list = page(&bot, &repo_path(&bot)).await;
    assert_eq!(listed(&list), [bot.signature(kept)]);
}

#[tokio::test]
async fn the_operator_sees_the_dry_runs_and_the_rate_limit() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;
    bot.trunk_run(LEDGER).await;

    let page = Text(bot.admin_get("/operator").await);

    page.has("dry-run\">acme/widgets").has("of 5,000 left");
}

#[tokio::test]
async fn hostile_text_stays_text_under_a_strict_policy() {
    const TRAP: &str = r#"'"><marquee onstart=trap>"#;
    let hostile = |bug: Bug| {
        let log = bug
            .to_string()
            .replace(&bug.test(), &format!("Trap.{TRAP}"));
        log.replace("store.cc", &format!("{}.cc", TRAP.replace(' ', "/")))
    };
    let assertion = format!("app: src/a.cc:7: void f(): Assertion `{TRAP}' failed.\nAborted\n");
    let bot = TestBot::start().await;
    let issue = bot.track(&hostile(LEDGER)).await;
    bot.command(issue, &format!("label {TRAP}")).await;
    bot.configure("dry_run = true").await;
    let logs = [
        hostile(LEDGER.by_another_path()),
        hostile(LEDGER.lookalike()),
        assertion,
    ];
    for log in &logs {
        bot.run_jobs(TRUNK, [(TRAP, log.into())]).await;
    }

    let repo = repo_path(&bot);
    let signatures = listed(&page(&bot, &repo).await);
    let mut paths = Vec::from_iter(
        signatures
            .iter()
            .map(|id| format!("{repo}/signatures/{id}")),
    );
    assert_eq!(paths.len(), 3);
    paths.extend(["q", "label", "kind"].map(|name| format!("{repo}?{name}={TRAP}")));
    paths.extend([
        repo,
        format!("/?q={TRAP}"),
        format!("/{TRAP}"),
        format!("{}/dry-run", repo_path(&bot)),
    ]);
    for path in paths {
        let request = bot.request(Method::GET, &path).await;
        let answer = Answer::to(request.bearer_auth(ADMIN_TOKEN)).await;
        answer.body.has("marquee").lacks("<marquee").lacks("'\">");
        answer
            .body
            .lacks("<script")
            .lacks("<style")
            .lacks(" style=");
        let policy = Text(answer.header("content-security-policy").to_owned());
        policy
            .has("default-src 'none'")
            .lacks("script-src")
            .lacks("unsafe");
        assert_eq!(answer.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn bad_requests_are_refused_in_the_format_asked_for() {
    let bot = TestBot::start().await;
    let (repo, signature) = (
        repo_path(&bot),
        signature_path(&bot, bot.track(LEDGER).await),
    );
    let long = "x".repeat(301);
    let refusals = [
        ("/nowhere".to_owned(), 404, "nothing at this address"),
        (
            "/repositories/acme".to_owned(),
            404,
            "nothing at this address",
        ),
        (
            format!("{repo}/signatures/00000000"),
            404,
            "nothing at this address",
        ),
        (
            format!("{repo}/signatures/%ff"),
            404,
            "nothing at this address",
        ),
        ("/webhook".to_owned(), 405, "takes no GET"),
        ("/?page=0".to_owned(), 400, "page"),
        (format!("{repo}?kind=typo"), 400, "double-free"),
        (format!("{repo}?order=size&utm_source=x"), 400, "pulls"),
        (format!("{repo}?upto=7"), 400, "of an earlier page"),
        (format!("{repo}?limit=101"), 400, "from 1 to 100"),
        (format!("{repo}?q={long}"), 400, "at most 300"),
        (format!("{signature}?after=7"), 400, "of an earlier page"),
        (
            format!("/api/v1{repo}/signatures?after=7"),
            400,
            "of an earlier page",
        ),
    ];
    for (path, status, cause) in refusals {
        let unasked = if path.starts_with("/api/") {
            "application/json"
        } else {
            "text/html"
        };
        let asked = ["text/html", "application/json"].map(|format| (format, format));
        for (accept, format) in asked.into_iter().chain([("*/*", unasked)]) {
            let request = bot.request(Method::GET, &path).await;
            let answer = Answer::to(request.header("accept", accept)).await;
            assert_eq!(answer.status, status, "{path}");
            assert!(answer.header("content-type").starts_with(format), "{path}");
            answer.body.has(cause);
        }
    }
}
