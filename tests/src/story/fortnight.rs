//! Two weeks of a small project's CI, which give the rates and the dashboard something to show.

use fastrand::Rng;

use crate::github::{Number, Outcome, Proposal, TRUNK, Trigger};
use crate::harness::{DAY, HOUR, JOB, MINUTE, TestBot};
use crate::logs::fixture;

pub const DAYS: u32 = 14;

const JOBS: [&str; 3] = [JOB, "linux-tsan", "linux-release"];
const AUTHORS: [&str; 6] = ["alice", "bob", "chen", "dana", "emeka", "farah"];
const VERBS: [&str; 6] = ["Speed up", "Simplify", "Document", "Test", "Cache", "Split"];
const PARTS: [&str; 7] = [
    "the checkout",
    "stock counts",
    "coupon lookup",
    "receipts",
    "the price table",
    "categories",
    "sessions",
];

/// A bug that strikes one job now and then, for some days.
struct Trouble {
    log: &'static str,
    job: &'static str,
    days: std::ops::Range<u32>,
    chance: f32,
}

/// It strikes once in the first week, in a job that runs twice a night.
pub const RARE_CRASH: &str = "assertion-gdb";
pub const RARE_JOB: &str = "linux-nightly";
const RARE_CRASH_ON: u32 = 3;

const LEAK_FIXED_ON: u32 = 8;
const TROUBLES: [Trouble; 4] = [
    Trouble {
        log: "data-race-tsan",
        job: "linux-tsan",
        days: 0..DAYS,
        chance: 0.22,
    },
    Trouble {
        log: "leak-asan",
        job: JOB,
        days: 5..LEAK_FIXED_ON,
        chance: 1.0,
    },
    Trouble {
        log: "double-free-backtrace",
        job: "linux-release",
        days: 2..DAYS,
        chance: 0.1,
    },
    Trouble {
        log: "uncaught-exception-stackless",
        job: "linux-release",
        days: 10..DAYS,
        chance: 0.2,
    },
];

/// Gives the issue of the data race.
pub async fn live(bot: &TestBot) -> Number {
    let report = format!(
        "I got this twice:\n\n```\n{}```",
        fixture("double-free-gdb")
    );
    (bot.act(|repo| repo.open_issue("farah", "Abort at closing time", &report))).await;

    let (start, mut rng) = (bot.clock.now(), Rng::with_seed(7));
    let mut subjects: Vec<_> = (VERBS.iter())
        .flat_map(|verb| PARTS.map(|part| format!("{verb} {part}")))
        .collect();
    rng.shuffle(&mut subjects);
    for day in 0..DAYS {
        if day == LEAK_FIXED_ON {
            bot.fix(issue_titled(bot, "Coupons::Load")).await;
        }
        for subject in subjects.split_off(subjects.len() - rng.usize(2..=3)) {
            contribute(bot, &subject, day, &mut rng).await;
        }
        for night in 0..2 {
            let outcome = match (day, night) {
                (RARE_CRASH_ON, 0) => (&fixture(RARE_CRASH)).into(),
                _ => Outcome::Passed,
            };
            run_for_a_while(bot, TRUNK.into(), [(RARE_JOB, outcome)]).await;
        }
        bot.clock.advance_to(start + DAY * (day + 1));
    }
    let race = issue_titled(bot, "Warehouse::CountVisit");
    bot.command(race, "label threads").await;
    race
}

/// A pull request is opened and tested. Most are merged, and master is tested again.
async fn contribute(bot: &TestBot, subject: &str, day: u32, rng: &mut Rng) {
    let author = AUTHORS[rng.usize(..AUTHORS.len())];
    let pull = bot.open_pull(Proposal::by(author).titled(subject)).await;
    test(bot, pull.into(), day, rng).await;
    bot.clock.advance(HOUR * rng.u32(1..6));
    if rng.u8(..8) > 0 {
        bot.merge(pull).await;
        test(bot, TRUNK.into(), day, rng).await;
    }
}

async fn test(bot: &TestBot, on: Trigger, day: u32, rng: &mut Rng) {
    let jobs = JOBS.map(|job| {
        let mut troubles = (TROUBLES.iter()).filter(|it| it.job == job && it.days.contains(&day));
        let trouble = troubles.find(|it| rng.f32() < it.chance);
        let outcome = trouble.map_or(Outcome::Passed, |it| (&fixture(it.log)).into());
        (job, outcome)
    });
    run_for_a_while(bot, on, jobs).await;
}

/// A run whose jobs take a quarter of an hour, so that a crash has a price.
pub async fn run_for_a_while<const N: usize>(
    bot: &TestBot,
    on: Trigger,
    jobs: [(&str, Outcome); N],
) {
    let names = jobs.each_ref().map(|(name, _)| *name);
    let build = bot.start_run(on, &names).await;
    bot.clock.advance(14 * MINUTE);
    bot.act(|repo| {
        for (name, outcome) in jobs {
            repo.finish_job(build.run, name, outcome);
        }
    })
    .await;
}

pub fn issue_titled(bot: &TestBot, culprit: &str) -> Number {
    (bot.issues().into_iter())
        .find(|&issue| bot.thread(issue).title.contains(culprit))
        .unwrap_or_else(|| panic!("Alibi opened no issue for {culprit}"))
}
