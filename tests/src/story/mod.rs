//! The story of `cargo demo`: a project's last two weeks, and then one day told scene by scene.

mod breakage;
mod fortnight;
mod track_record;
mod triage;
pub mod trial;

use alibi_bot::Clock;
use jiff::Timestamp;

use crate::github::{Number, Outcome, Proposal, TRUNK};
use crate::harness::{DAY, HOUR, MAINTAINER, TestBot, Text};
use crate::logs::fixture;

/// Hears the story as it happens.
pub trait Audience {
    /// Something that people or CI do.
    fn scene(&mut self, narration: &str);
    /// What then stands on GitHub, read back from the stand-in.
    fn shown(&mut self, place: &str, text: &Text);
}

/// For when only the resulting state is wanted.
pub struct Nobody;

impl Audience for Nobody {
    fn scene(&mut self, _: &str) {}
    fn shown(&mut self, _: &str, _: &Text) {}
}

/// Plays the story in `acme/shop`, so that it ends about now, and leaves the server running.
pub async fn tell(audience: &mut impl Audience) -> TestBot {
    let start = Timestamp::now() - fortnight::DAYS * DAY - 6 * HOUR;
    let bot = (TestBot::stopped(Clock::starting_at(start)).await).another_repo("acme/shop");
    bot.deployment().unset("ALIBI_DATABASE_URL");
    bot.start_server().await;
    bot.install().await;

    audience.scene("Alibi is installed on acme/shop. Two weeks of ordinary CI go by.");
    let race = fortnight::live(&bot).await;
    let issue = master_crashes(&bot, audience).await;
    a_pull_request_has_an_alibi(&bot, audience).await;
    another_has_none(&bot, audience).await;
    a_maintainer_labels(&bot, audience, issue).await;
    a_maintainer_merges(&bot, audience, race).await;
    breakage::play(&bot, audience).await;
    track_record::play(&bot, audience).await;
    triage::play(&bot, audience).await;
    trial::play(&bot, audience).await;
    bot
}

async fn master_crashes(bot: &TestBot, audience: &mut impl Audience) -> Number {
    audience.scene("A pull request is merged, and the tests crash on master.");
    let cause = Proposal::by("dana").titled("Expire idle carts");
    bot.merge(bot.open_pull(cause).await).await;
    bot.run(TRUNK, &fixture("use-after-free-asan")).await;
    bot.trunk_run(Outcome::Passed).await;
    let issue = bot.track(&fixture("use-after-free-asan")).await;
    audience.shown(&format!("Alibi opened issue {issue}"), &bot.text(issue));
    issue
}

async fn a_pull_request_has_an_alibi(bot: &TestBot, audience: &mut impl Audience) {
    audience.scene(
        "Alice corrects the manual, and her CI crashes: another compiler, another test, other \
         addresses.",
    );
    let proposal = Proposal::by("alice").titled("Correct the manual");
    let log = fixture("use-after-free-clang-asan");
    let pull = bot.pull_run(proposal, &log).await;
    audience.shown(&format!("Alibi commented on {pull}"), &bot.comment(pull));
}

async fn another_has_none(bot: &TestBot, audience: &mut impl Audience) {
    audience.scene("Bob's CI crashes too, in a way that nobody has seen before.");
    let proposal = Proposal::by("bob").titled("Wrap long lines on receipts");
    let log = fixture("buffer-overflow-asan");
    let pull = bot.pull_run(proposal, &log).await;
    audience.shown(&format!("Alibi commented on {pull}"), &bot.comment(pull));
}

async fn a_maintainer_labels(bot: &TestBot, audience: &mut impl Audience, issue: Number) {
    let command = "/alibi label cart, release-blocker";
    audience.scene(&format!("A maintainer comments `{command}` on {issue}."));
    bot.say(issue, MAINTAINER, command).await;
    let labels = Text(bot.labels(issue).join(", "));
    audience.shown(&format!("The labels of {issue}"), &labels);
}

async fn a_maintainer_merges(bot: &TestBot, audience: &mut impl Audience, race: Number) {
    let segfault = bot.track(&fixture("segfault-asan")).await;
    let command = format!("/alibi merge into {race}");
    audience.scene(&format!(
        "A segfault on master becomes issue {segfault}. The maintainer traces it to the data race \
         in {race}, and comments `{command}`."
    ));
    bot.say(segfault, MAINTAINER, &command).await;

    let state = |issue| match bot.is_open(issue) {
        true => format!("{issue} is open"),
        false => format!("{issue} is closed"),
    };
    let states = Text([segfault, race].map(state).join(", and "));
    audience.shown("The two issues", &states);

    audience.scene("Carol's CI meets that segfault.");
    let proposal = Proposal::by("carol").titled("Round prices to cents");
    let pull = bot.pull_run(proposal, &fixture("segfault-asan")).await;
    audience.shown(&format!("Alibi commented on {pull}"), &bot.comment(pull));
}
