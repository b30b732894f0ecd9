//! The chance of so many crashes at the usual rate.

use crate::rules::Tally;

/// A log may claim any number of runs, and the work grows with its square.
const MOST_RUNS: u32 = 1000;

/// The chance of at least as many crashes as `here`, in as many runs.
pub fn chance_of(here: Tally, usual: Tally) -> f64 {
    // Clean runs alone give the rate that one crash in the next run would.
    let rate = match usual.crashes {
        0 => 1.0 / f64::from(usual.runs + 1),
        crashes => f64::from(crashes) / f64::from(usual.runs),
    };
    let scale = here.runs.div_ceil(MOST_RUNS).max(1);
    let (most, runs) = (here.crashes.div_ceil(scale), here.runs.div_ceil(scale));
    // The chance of exactly so many crashes, built up run by run. The last holds all beyond.
    let mut chances = vec![0.0; most as usize + 1];
    chances[0] = 1.0;
    for _ in 0..runs {
        for crashes in (0..most as usize).rev() {
            chances[crashes + 1] += chances[crashes] * rate;
            chances[crashes] *= 1.0 - rate;
        }
    }
    chances[most as usize]
}

/// The chance that at least so many of all the crashes fall among the runs `after`, if one rate
/// holds throughout. This is Fisher's exact test, one-sided.
pub fn chance_of_rise(before: Tally, after: Tally) -> f64 {
    let crashes = before.crashes + after.crashes;
    let ln_ratio = |above: u32, below: u32| (f64::from(above) / f64::from(below)).ln();
    let ln_choose = |all, some| (0..some).map(|i| ln_ratio(all - i, i + 1)).sum::<f64>();
    // In logarithms, since the chance of the first outcome may be too small for a float.
    let mut ln_chance = ln_choose(after.runs, after.crashes)
        + ln_choose(before.runs, before.crashes)
        - ln_choose(before.runs + after.runs, crashes);
    let mut chance = ln_chance.exp();
    for late in after.crashes..crashes.min(after.runs) {
        let early = crashes - late;
        ln_chance +=
            ln_ratio(after.runs - late, late + 1) + ln_ratio(early, before.runs - early + 1);
        chance += ln_chance.exp();
    }
    chance
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_one_in_two(crashes: u32, runs: u32) -> f64 {
        let usual = Tally {
            crashes: 5,
            runs: 10,
        };
        chance_of(Tally { crashes, runs }, usual)
    }

    #[test]
    fn it_counts_so_many_crashes_or_more() {
        assert_eq!(at_one_in_two(0, 3), 1.0);
        assert_eq!(at_one_in_two(2, 3), 0.5);
        assert_eq!(at_one_in_two(3, 3), 0.125);
    }

    #[test]
    fn a_rise_has_the_chance_that_fishers_test_gives() {
        let is_near = |before: (u32, u32), after: (u32, u32), expected: f64| {
            let [before, after] = [before, after].map(|(crashes, runs)| Tally { crashes, runs });
            (chance_of_rise(before, after) - expected).abs() < 1e-6
        };
        assert!(is_near((1, 4), (3, 4), 17.0 / 70.0));
        assert!(is_near((0, 4), (4, 4), 1.0 / 70.0));
        assert!(is_near((0, 0), (9, 9), 1.0));
        assert!(is_near((2000, 2000), (0, 50_000), 1.0));
    }

    #[test]
    fn a_huge_count_keeps_its_share() {
        assert!(at_one_in_two(u32::MAX, u32::MAX) < 0.01);
        assert!(at_one_in_two(u32::MAX / 4, u32::MAX) > 0.99);
    }
}
