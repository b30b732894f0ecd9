//! What the weekly triage has to deal with: a crash that returns, one that gets worse, and one that
//! retries hide.

use super::Audience;
use super::fortnight::{RARE_CRASH, RARE_JOB, issue_titled, run_for_a_while};
use crate::github::{Outcome, Proposal, TRUNK};
use crate::harness::{HOUR, JOB, MAINTAINER, TestBot};
use crate::logs::fixture;

pub async fn play(bot: &TestBot, audience: &mut impl Audience) {
    audience.scene(
        "A leak that was fixed comes back, a rare failed assertion becomes common, and ctest's retries \
         hide another crash. The maintainer assigns two issues, and turns on the weekly digest.",
    );
    bot.land(Proposal::by("dana").titled("Reload coupons at night"))
        .await;
    run_for_a_while(bot, TRUNK.into(), [(JOB, (&fixture("leak-asan")).into())]).await;
    for _ in 0..6 {
        bot.push(TRUNK, "Reserve stock earlier").await;
        run_for_a_while(
            bot,
            TRUNK.into(),
            [(RARE_JOB, (&fixture(RARE_CRASH)).into())],
        )
        .await;
    }
    let retried = Outcome::passing(fixture("retries/ctest-second-try"));
    run_for_a_while(bot, TRUNK.into(), [("linux-ctest", retried)]).await;

    for (culprit, owner) in [("Coupons::Load", "dana"), ("Warehouse::Reserve", "chen")] {
        let issue = issue_titled(bot, culprit);
        bot.act(|repo| repo.assign(issue, MAINTAINER, owner)).await;
    }
    bot.configure("digest = true").await;
    bot.wait(HOUR).await;
    let digest = issue_titled(bot, "This week's crashes");
    audience.shown(&format!("Alibi opened issue {digest}"), &bot.text(digest));
}
