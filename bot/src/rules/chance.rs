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
    fn a_huge_count_keeps_its_share() {
        assert!(at_one_in_two(u32::MAX, u32::MAX) < 0.01);
        assert!(at_one_in_two(u32::MAX / 4, u32::MAX) > 0.99);
    }
}
