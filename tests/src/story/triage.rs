//! What the weekly triage has to deal with: a crash that returns, one that gets worse, and one that
//! retries hide.

use super::Audience;
use super::fortnight::{issue_titled, run_for_a_while};
use crate::github::{Outcome, Proposal, TRUNK};
use crate::harness::{HOUR, JOB, MAINTAINER, TestBot};
use crate::logs::fixture;

const DEBUG: &str = "linux-debug";

/// On the story's first day, so that the crash is no longer new when it gets worse.
pub async fn a_rare_crash(bot: &TestBot) {
    let outcomes = std::iter::repeat_n(Outcome::Passed, 20);
    for outcome in outcomes.chain([(&fixture("stack-overflow-gdb")).into()]) {
        run_for_a_while(bot, TRUNK.into(), [(DEBUG, outcome)]).await;
    }
}

pub async fn play(bot: &TestBot, audience: &mut impl Audience) {
    audience.scene(
        "A leak that was fixed comes back, a rare stack overflow becomes common, and ctest's retries \
         hide another crash. The maintainer assigns two issues, and turns on the weekly digest.",
    );
    bot.land(Proposal::by("dana").titled("Reload coupons at night")).await;
    run_for_a_while(bot, TRUNK.into(), [(JOB, (&fixture("leak-asan")).into())]).await;
    for _ in 0..3 {
        bot.push(TRUNK, "Nest the categories further").await;
        for outcome in [(&fixture("stack-overflow-gdb")).into(), Outcome::Passed] {
            run_for_a_while(bot, TRUNK.into(), [(DEBUG, outcome)]).await;
        }
    }
    let retried = Outcome::passing(fixture("retries/ctest-second-try"));
    run_for_a_while(bot, TRUNK.into(), [("linux-ctest", retried)]).await;

    for (culprit, owner) in [("Coupons::Load", "dana"), ("CategoryDepth", "chen")] {
        let issue = issue_titled(bot, culprit);
        bot.act(|repo| repo.assign(issue, MAINTAINER, owner)).await;
    }
    bot.configure("digest = true").await;
    bot.wait(HOUR).await;
    let digest = issue_titled(bot, "This week's crashes");
    audience.shown(&format!("Alibi opened issue {digest}"), &bot.text(digest));
}
