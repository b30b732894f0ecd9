//! What happens after some verdicts, and what the track record makes of it.

use super::Audience;
use crate::github::{Outcome, Proposal};
use crate::harness::{TestBot, Text, Verdict};
use crate::logs::fixture;

const RACY_JOB: &str = "linux-tsan";
const MOST_RERUNS: usize = 8;

pub async fn play(bot: &TestBot, audience: &mut impl Audience) {
    audience.scene(
        "Two pull requests meet the known data race, and are excused. Chen's passes on a re-run. \
         Dana's crashes on every re-run, until Alibi withdraws the excuse.",
    );
    let race = fixture("data-race-tsan");
    let lucky = Proposal::by("chen").titled("Name the aisles");
    let lucky = bot.open_pull(lucky).await;
    let build = bot.run_jobs(lucky, [(RACY_JOB, (&race).into())]).await;
    bot.rerun(&build, Outcome::Passed).await;

    let racy = Proposal::by("dana").titled("Count visits from every thread");
    let racy = bot.open_pull(racy).await;
    let build = bot.run_jobs(racy, [(RACY_JOB, (&race).into())]).await;
    for _ in 0..MOST_RERUNS {
        if bot.verdicts(racy) == [Verdict::Known] {
            bot.rerun(&build, &race).await;
        }
    }

    audience.scene("Farah's crash is new. She pushes a fix, and the job passes.");
    let mended = Proposal::by("farah").titled("Nest the categories");
    let mended = bot.pull_run(mended, &fixture("stack-overflow-gdb")).await;
    bot.push_to(mended).await;
    bot.run(mended, Outcome::Passed).await;

    audience.shown("The dashboard's track record", &summary(bot).await);
}

async fn summary(bot: &TestBot) -> Text {
    let path = format!("/api/v1/repositories/{}/track-record", bot.repo.0);
    let record = bot.admin_json(&path).await;
    let line = |(field, name): (&str, &str)| {
        let count = |bearing: &str| &record[field][bearing];
        format!(
            "- {} {name}: {} in doubt, {} supported, {} inconclusive, {} unknown",
            count("total"),
            count("doubtful"),
            count("supported"),
            count("inconclusive"),
            count("unknown"),
        )
    };
    let lines = [("excuses", "excuses"), ("new", "`new` verdicts")].map(line);
    Text(lines.join("\n"))
}
