//! Times the real server's pages over HTTP, from the first request after its start on.

use alibi_tests::github::loopback_client;
use alibi_tests::harness::TestBot;

use crate::crashes::NOUNS;
use crate::timing::Timing;

const VISITS: usize = 200;

pub async fn time_all(bot: &TestBot) {
    let repo = format!("/repositories/{}", bot.repo.0);
    let same = |path: String| vec![path; VISITS];
    let searches = |text: fn(&str) -> String| {
        let nouns = NOUNS.iter().cycle().take(VISITS);
        Vec::from_iter(nouns.map(|noun| format!("{repo}?q={}", text(noun))))
    };

    time(bot, "the front page", same("/".into())).await;
    time(bot, "a repository", same(repo.clone())).await;
    time(
        bot,
        "by last sighting",
        same(format!("{repo}?order=recent")),
    )
    .await;
    time(
        bot,
        "filtered",
        same(format!("{repo}?kind=leak&label=triaged&state=untracked")),
    )
    .await;
    time(bot, "a search for a common word", searches(str::to_owned)).await;
    time(
        bot,
        "a search for a rare name",
        searches(|noun| format!("Arena{noun}")),
    )
    .await;
    time(
        bot,
        "common words that never meet",
        searches(|noun| format!("leak+segmentation+{noun}")),
    )
    .await;

    time(bot, "the week", same(format!("{repo}/week"))).await;
    time(
        bot,
        "the track record",
        same(format!("{repo}/track-record")),
    )
    .await;

    let api = format!("/api/v1{repo}/signatures?limit=100");
    time(bot, "100 signatures as JSON", same(api.clone())).await;
    for (name, order) in [
        ("the busiest signatures", "pulls"),
        ("the latest signatures", "recent"),
    ] {
        let list = bot.admin_json(&format!("{api}&order={order}")).await;
        let ids =
            (list["items"].as_array().into_iter().flatten()).filter_map(|it| it["id"].as_str());
        time(
            bot,
            name,
            ids.map(|id| format!("{repo}/signatures/{id}")).collect(),
        )
        .await;
    }
}

async fn time(bot: &TestBot, name: &str, paths: Vec<String>) {
    let (client, url) = (loopback_client(), bot.url().await);
    let mut timing = Timing::default();
    for path in paths {
        let visit = async {
            let response = client.get(format!("{url}{path}")).send().await?;
            response.error_for_status()?.bytes().await
        };
        timing.time(visit).await.expect(&path);
    }
    timing.print(name);
}
