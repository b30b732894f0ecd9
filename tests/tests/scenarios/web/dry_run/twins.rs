//! One history is played twice, live and on a dry run. The page must show what the twin has on GitHub.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser};
use regex::Captures;

use super::*;

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<.*?>").unwrap());
static HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b([0-9a-f]{7})(?:[0-9a-f]{33})?\b").unwrap());
/// Addresses and process ids are random, and a pull request's title holds its number.
static NOISE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("0x[0-9a-f]+|==[0-9]+==|widget [0-9]+").unwrap());

/// An issue or a pull request as a reader sees it.
#[derive(Debug, PartialEq)]
struct Seen {
    title: String,
    state: String,
    labels: Vec<String>,
    assignees: String,
    texts: Vec<String>,
    reactions: usize,
}

/// Gives the dry run's threads by name, once they are found to be the twin's.
async fn compare(settings: &str, history: impl AsyncFn(&TestBot)) -> BTreeMap<String, Seen> {
    compare_after(async |_| (), settings, history).await
}

/// Both are live until the `past` is over.
async fn compare_after(
    past: impl AsyncFn(&TestBot),
    settings: &str,
    history: impl AsyncFn(&TestBot),
) -> BTreeMap<String, Seen> {
    let (live, dry) = (TestBot::start().await, TestBot::start().await);
    for (bot, is_dry) in [(&live, false), (&dry, true)] {
        past(bot).await;
        (bot.configure(&format!("dry_run = {is_dry}\n{settings}"))).await;
        bot.github.forget_calls();
        history(bot).await;
    }
    assert_left_alone(&dry);
    assert_eq!(dry.exhausted_jobs().await, 0);

    let shown = BTreeMap::from_iter(entries(&dry).await.iter().map(|it| on_the_page(it)));
    let posted = on_github(&live, &dry);
    assert_eq!(Vec::from_iter(shown.keys()), Vec::from_iter(posted.keys()));
    for (name, seen) in &shown {
        assert_eq!(seen, &posted[name], "#{name}");
    }
    shown
}

fn on_the_page(entry: &str) -> (String, Seen) {
    let texts = |pattern| Vec::from_iter(found(pattern, entry).iter().map(|it| words_of_html(it)));
    let seen = Seen {
        title: texts(r#"class="title">(.*?)</span>"#).concat(),
        state: found(r#"class="badge \w+">(.*?)<"#, entry).concat(),
        labels: found(r#"class="chip">(.*?)<"#, entry),
        assignees: found("Assigned to (.*?)<", entry).concat(),
        texts: texts(r#"class="markdown">(.*?)</div>"#),
        reactions: entry.matches("would have reacted").count(),
    };
    (found(r#"id="thread-(.*?)""#, entry).concat(), seen)
}

/// The threads that the live twin has written to, under the names that they have on the dry run.
fn on_github(live: &TestBot, dry: &TestBot) -> BTreeMap<String, Seen> {
    let threads = |bot: &TestBot| bot.with_repo(|it| Vec::from_iter(it.present_threads().cloned()));
    let (threads, real) = (threads(live), threads(dry));
    let (mut real, mut imagined) = (real.iter().peekable(), 1..);
    let mut names = BTreeMap::new();
    for thread in &threads {
        // The issues that both twins really opened come first.
        let twin = real.next_if(|it| it.author == thread.author);
        let name = match twin {
            Some(twin) => twin.number.0.to_string(),
            None => format!("dry-run-{}", imagined.next().unwrap()),
        };
        names.insert(thread.number.0.to_string(), name);
    }
    let reference = Regex::new(r"(#|pull request )(\d+)\b").unwrap();
    let rename = |text: &str| {
        let renamed = |it: &Captures| format!("{}{}", &it[1], names[&it[2]]);
        // In a quoted stack, `#1` is a frame.
        let parts = text
            .split("```")
            .enumerate()
            .map(|(at, part)| match at % 2 {
                0 => reference.replace_all(part, renamed).into_owned(),
                _ => part.to_owned(),
            });
        words_of_markdown(&Vec::from_iter(parts).join("```"))
    };
    let mut seen = BTreeMap::new();
    for thread in &threads {
        let body = (thread.author == BOT).then_some(&thread.body);
        let texts = body
            .into_iter()
            .chain(thread.comments_by_bot().map(|it| &it.body));
        let written = Seen {
            title: words(&thread.title.replace('`', "")),
            state: state_of(thread).to_owned(),
            labels: thread.labels.iter().cloned().collect(),
            assignees: Vec::from_iter(thread.assignees.iter().cloned()).join(", "),
            texts: texts.map(|it| rename(it)).collect(),
            reactions: thread.comments.iter().map(|it| it.reactions.len()).sum(),
        };
        if !written.texts.is_empty() || written.reactions > 0 {
            seen.insert(names[&thread.number.0.to_string()].clone(), written);
        }
    }
    seen
}

fn state_of(thread: &Thread) -> &'static str {
    match thread.close_reason() {
        None => "Open",
        Some(_) if thread.pull.is_some() => "Merged",
        Some(CloseReason::Completed) => "Closed as completed",
        Some(CloseReason::NotPlanned) => "Closed as not planned",
        Some(_) => "Closed as duplicate",
    }
}

fn words_of_markdown(text: &str) -> String {
    let pieces = Parser::new_ext(text, Options::ENABLE_TABLES).map(|event| match event {
        Event::Text(text) | Event::Code(text) => text.to_string(),
        Event::Html(html) | Event::InlineHtml(html) => TAG.replace_all(&html, "").into_owned(),
        _ => String::new(),
    });
    words(&String::from_iter(pieces.map(|it| it + " ")))
}

fn words_of_html(html: &str) -> String {
    let mut text = TAG.replace_all(html, " ").into_owned();
    for (entity, letter) in [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&amp;", "&"),
    ] {
        text = text.replace(entity, letter);
    }
    words(&text)
}

/// Without white space, and with each commit numbered, since the twins' hashes differ.
fn words(text: &str) -> String {
    let mut commits = Vec::new();
    let text = NOISE.replace_all(text, "");
    let text = HASH.replace_all(&text, |it: &Captures| {
        if !commits.contains(&it[1].to_owned()) {
            commits.push(it[1].to_owned());
        }
        format!("[{:?}]", commits.iter().position(|known| *known == it[1]))
    });
    text.split_whitespace().collect()
}

/// The jobs end one by one, so that both twins hear of them in one order.
async fn run_in_turn(bot: &TestBot, jobs: Vec<(&str, Outcome)>) {
    let names = Vec::from_iter(jobs.iter().map(|(name, _)| *name));
    let build = bot.start_run(TRUNK, &names).await;
    for (name, outcome) in jobs {
        bot.finish(&build, name, outcome).await;
    }
}

#[tokio::test]
async fn a_flood_opens_three_issues_and_the_overflow() {
    let routes = "labels = ['ci', 'crash']\n[[route]]\npaths = ['src/ledger/**']\nassignees = ['maintainer']";
    let shown = compare(routes, async |bot| {
        run_in_turn(bot, BUGS.map(|bug| (bug.area, bug.into())).into()).await;
        bot.pull_run("alice", BUGS[7]).await;
        for area in ["cache", "index", "queue"] {
            bot.trunk_run(Bug::in_area(area)).await;
        }
    })
    .await;

    assert_eq!(shown.len(), 5 + 1 + 1);
    assert_eq!(shown["dry-run-1"].assignees, MAINTAINER);
    Text(shown["1"].texts.concat()).has("#dry-run-4");
}

#[tokio::test]
async fn an_incident_and_a_guest_share_their_issues() {
    let shown = compare("", async |bot| {
        let mut jobs =
            Vec::from(["Sort", "Join", "Cast"].map(|it| (it, (&damaged_heap_in(it)).into())));
        jobs.push((JOB, LEDGER.into()));
        run_in_turn(bot, jobs).await;
        bot.pull_run("alice", &damaged_heap_in("Hash")).await;
        bot.push(TRUNK, "Carry on").await;
        let [a, b] = [2, 3].map(|n| Outcome::from(&BUGS[n].as_bare_signal()));
        run_in_turn(bot, vec![("shard-1", a), ("shard-2", b)]).await;
    })
    .await;

    Text(shown["dry-run-1"].title.clone()).has(LEDGER.culprit());
    Text(shown["dry-run-1"].texts.concat()).has("Bystanders");
    Text(shown["dry-run-2"].texts.concat()).has("Perhapsthesamebug");
}

#[tokio::test]
async fn verdicts_are_withdrawn_and_changed() {
    let shown = compare("", async |bot| {
        bot.pull_run("alice", LEDGER).await;
        let pushed = bot.pull_run("bob", PARSER).await;
        bot.push_to(pushed).await;
        bot.run(pushed, Outcome::Passed).await;
        bot.wait(HOUR).await;
        bot.trunk_run(LEDGER).await;
        let rerun = bot.open_pull("carol").await;
        bot.rerun(&bot.run(rerun, LEDGER).await, Outcome::Passed)
            .await;
        bot.merge(rerun).await;
    })
    .await;

    Text(shown["1"].texts.concat()).has("#dry-run-1");
    assert_eq!(shown["3"].state, "Merged");
}

#[tokio::test]
async fn peoples_issues_are_adopted_or_pointed_on() {
    let shown = compare("", async |bot| {
        bot.file_issue("rita", &pasted(LEDGER)).await;
        bot.trunk_run(LEDGER).await;
        bot.trunk_run(PARSER).await;
        bot.file_issue("sam", &pasted(PARSER)).await;
    })
    .await;

    assert_eq!(Vec::from_iter(shown.keys()), ["1", "2", "dry-run-1"]);
    Text(shown["2"].texts.concat()).has("trackedin#dry-run-1");
}

async fn break_and_revert(bot: &TestBot) {
    bot.trunk_run(Outcome::Passed).await;
    let guilty = bot.land(Proposal::by("dana").titled("Evict pages")).await;
    bot.trunk_runs(3, LEDGER).await;
    bot.pull_run("alice", LEDGER).await;
    bot.revert(guilty).await;
    bot.trunk_run(Outcome::Passed).await;
}

#[tokio::test]
async fn a_breakage_ends_and_comes_back() {
    let shown = compare("", break_and_revert).await;
    assert_eq!(shown["dry-run-1"].state, "Closed as completed");

    let shown = compare("", async |bot| {
        break_and_revert(bot).await;
        bot.wait(HOUR).await;
        bot.trunk_run(LEDGER).await;
    })
    .await;
    assert_eq!(shown["dry-run-1"].state, "Open");
}

#[tokio::test]
async fn commands_are_answered_and_carried_out() {
    let shown = compare("", async |bot| {
        let pull = bot.open_pull("alice").await;
        for bug in &BUGS[..3] {
            bot.trunk_run(*bug).await;
        }
        bot.run(pull, BUGS[0]).await;
        let (merged, kept) = (id_of(bot, BUGS[1]).await, id_of(bot, BUGS[2]).await);
        let merge = format!("merge {merged} into {kept}");
        for command in [
            "label gpu, slow",
            "unlabel slow",
            "open",
            "nonsense",
            &merge,
        ] {
            bot.command(pull, command).await;
        }
    })
    .await;

    assert_eq!(shown["dry-run-1"].labels, ["crash", "gpu"]);
    assert_eq!(shown["dry-run-2"].state, "Closed as duplicate");
    assert_eq!(shown["1"].reactions, 5);
}

#[tokio::test]
async fn a_hidden_crash_is_taken_out_of_every_text() {
    let shown = compare("", async |bot| {
        let pull = bot.open_pull("alice").await;
        bot.trunk_run(LEDGER).await;
        bot.run(pull, LEDGER).await;
        bot.command(pull, "explain").await;
        bot.command(pull, "hide").await;
    })
    .await;

    Text(format!("{shown:?}"))
        .has("Hiddencrash")
        .lacks(LEDGER.culprit());
}

#[tokio::test]
async fn real_issues_and_comments_are_changed_in_the_dry_run_alone() {
    let past = async |bot: &TestBot| {
        bot.track(LEDGER).await;
        bot.pull_run("alice", PARSER).await;
        bot.fix(bot.track(BUGS[2]).await).await;
    };
    let shown = compare_after(past, "", async |bot| {
        bot.wait(HOUR).await;
        for bug in [LEDGER, PARSER, BUGS[2]] {
            bot.trunk_run(bug).await;
        }
        bot.command(Number(1), "label gpu").await;
        bot.close(Number(1), CloseReason::NotPlanned).await;
    })
    .await;

    assert_eq!(shown["1"].labels, ["crash", "gpu"]);
    Text(shown["2"].texts.concat()).has("#dry-run-1");
    assert_eq!(shown["3"].state, "Open");
}

#[tokio::test]
async fn a_repository_without_issues_still_gets_comments() {
    let no_issues = async |bot: &TestBot| bot.with_repo(|repo| repo.has_issues = false);
    let shown = compare_after(no_issues, "", async |bot| {
        bot.trunk_run(LEDGER).await;
        bot.pull_run("alice", LEDGER).await;
    })
    .await;

    assert_eq!(Vec::from_iter(shown.keys()), ["1"]);
}

#[tokio::test]
async fn no_entry_is_dropped_however_many_there_are() {
    let shown = compare("", async |bot| {
        bot.trunk_run(LEDGER).await;
        for _ in 0..52 {
            let issue = bot.file_issue("rita", "What does this bot do?").await;
            bot.command(issue, "nonsense").await;
        }
    })
    .await;

    assert_eq!(shown.len(), 53);
}
