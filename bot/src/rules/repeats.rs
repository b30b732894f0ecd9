//! Whether a pull request's runs speak against an excuse, by crashing more often than luck explains.

use jiff::Timestamp;

use crate::model::{CiJob, RecordedJobRun, Scope, Signature};
use crate::rules::{JobStats, Pattern, Retention, Tally, UNLIKELY};

/// How often a pull request crashed, beside the usual rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Repeats {
    pub here: Tally,
    pub usual: Tally,
    pub usual_on: Scope,
}

/// The jobs in which a pull request had the signature, and their runs over all its heads and attempts.
pub fn crashes_among(
    job_runs: &[RecordedJobRun],
    signature: &Signature,
    now: Timestamp,
) -> (Vec<CiJob>, Tally) {
    let has_it = |it: &RecordedJobRun| {
        (it.crashes().iter()).any(|crash| signature.fingerprints.contains(&crash.fingerprint))
    };
    // Older passes have been pruned, so older crashes must not count either.
    let recent = || (job_runs.iter()).filter(|it| it.recorded_at > Retention::at(now).passes);
    let (mut jobs, mut crashes) = (Vec::new(), 0);
    for crashed in recent().filter(|it| has_it(it)) {
        crashes += 1;
        if !jobs.contains(&crashed.job_run.job) {
            jobs.push(crashed.job_run.job.clone());
        }
    }
    let passes = recent().filter(|it| it.failure().is_none() && jobs.contains(&it.job_run.job));
    let runs = crashes + passes.count() as u32;
    (jobs, Tally { crashes, runs })
}

/// Compares the runs of a pull request's crashed `jobs` with the first of these that has any: the
/// same jobs on its `base`, the jobs that crash there, or the same jobs on other pull requests.
pub fn too_often(
    here: Tally,
    jobs: &[CiJob],
    base: &str,
    mut all_stats: Vec<JobStats>,
    fixed_at: Option<Timestamp>,
    now: Timestamp,
) -> Option<Repeats> {
    // The passes since a fix say nothing about the code before it.
    if let Some(end) = fixed_at {
        all_stats.iter_mut().for_each(|stats| stats.end_at(end));
    }
    let now = fixed_at.unwrap_or(now);
    let trunk = Scope::Trunk(base.to_owned());
    if is_broken(all_stats.iter().filter(|it| it.scope == trunk), now) {
        return None;
    }
    let pools = [(&trunk, true), (&trunk, false), (&Scope::Pulls, true)];
    let (scope, usual) = pools.into_iter().find_map(|(scope, same_jobs)| {
        let stats = all_stats.iter().filter(|it| it.scope == *scope);
        let stats = stats.filter(|it| !same_jobs || jobs.contains(&it.job));
        let usual: Tally = stats.map(|it| it.tally(now)).sum();
        (usual.runs > 0).then_some((scope, usual))
    })?;
    (chance_of_further_crashes(here, usual) < UNLIKELY).then(|| Repeats {
        here,
        usual,
        usual_on: scope.clone(),
    })
}

/// Whether a trunk has crashed twice, in one job or in several, and those have not passed since.
fn is_broken<'a>(on_trunk: impl Iterator<Item = &'a JobStats>, now: Timestamp) -> bool {
    let rates = on_trunk.filter_map(|stats| stats.rate(now));
    let streaks = rates.filter(|rate| rate.pattern != Pattern::Flaky);
    streaks.map(|rate| rate.streak).sum::<u32>() >= 2
}

/// The first crash is left out: however rare it is, somebody has to meet it.
fn chance_of_further_crashes(here: Tally, usual: Tally) -> f64 {
    // Clean runs alone give the rate that one crash in the next run would.
    let rate = match usual.crashes {
        0 => 1.0 / f64::from(usual.runs + 1),
        crashes => f64::from(crashes) / f64::from(usual.runs),
    };
    // The chance of exactly so many crashes, built up run by run. The last holds all beyond.
    let further = here.crashes.saturating_sub(1) as usize;
    let mut chances = vec![0.0; further + 1];
    chances[0] = 1.0;
    for _ in 1..here.runs {
        for crashes in (0..further).rev() {
            chances[crashes + 1] += chances[crashes] * rate;
            chances[crashes] *= 1.0 - rate;
        }
    }
    chances[further]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::days;
    use crate::rules::examples::{
        ci_job, days_ago, failed, job_run, job_stats, now, passed, signature,
    };

    fn speak_against(crashes: u32, runs: u32, all_stats: &[JobStats]) -> bool {
        too_often(
            Tally { crashes, runs },
            &[ci_job()],
            "master",
            all_stats.to_vec(),
            None,
            now(),
        )
        .is_some()
    }

    fn in_another_job(story: &str) -> JobStats {
        JobStats {
            job: job_run(2).job,
            ..job_stats(story)
        }
    }

    #[test]
    fn only_the_crashes_after_the_first_must_be_beyond_luck() {
        let one_in_fifteen = [job_stats("x95")];
        assert!(!speak_against(2, 2, &one_in_fifteen));
        assert!(speak_against(3, 3, &one_in_fifteen));
        assert!(!speak_against(3, 9, &one_in_fifteen));
        assert!(!speak_against(1, 1, &[job_stats("x9999999999999")]));
        assert!(!speak_against(4, 4, &[job_stats("x.x.")]));
    }

    #[test]
    fn clean_runs_give_a_low_rate_and_no_runs_none() {
        assert!(speak_against(3, 3, &[job_stats("93")]));
        assert!(!speak_against(3, 3, &[job_stats(".")]));
        assert!(!speak_against(9, 9, &[job_stats("")]));
    }

    #[test]
    fn a_broken_trunk_explains_any_number() {
        assert!(!speak_against(200, 200, &[job_stats("999xx")]));
        assert!(!speak_against(
            200,
            200,
            &[job_stats("999x"), in_another_job("999x")]
        ));
        assert!(speak_against(200, 200, &[job_stats("999x")]));
    }

    #[test]
    fn the_passes_since_a_fix_do_not_count() {
        let against = |fixed_at| {
            let (here, usual) = (
                Tally {
                    crashes: 5,
                    runs: 5,
                },
                vec![job_stats(".xx999")],
            );
            too_often(here, &[ci_job()], "master", usual, fixed_at, now()).is_some()
        };
        assert_eq!(
            [None, Some(days_ago(2) - days(1) / 2)].map(against),
            [true, false]
        );
    }

    #[test]
    fn a_job_that_the_trunk_lacks_is_held_against_its_other_jobs_or_other_pulls() {
        assert!(speak_against(3, 3, &[in_another_job("x99")]));
        assert!(!speak_against(3, 3, &[in_another_job("x.x.")]));
        let on_pulls = JobStats {
            scope: Scope::Pulls,
            ..job_stats("x99")
        };
        assert!(speak_against(3, 3, &[on_pulls]));
    }

    #[test]
    fn only_recent_crashes_of_the_signature_and_passes_of_their_jobs_count() {
        let mut runs = [
            failed(1, &[1]),
            failed(2, &[1]),
            failed(3, &[2]),
            passed(2),
            passed(4),
        ];
        let tally = |runs: &[_]| crashes_among(runs, &signature(1), now()).1;
        assert_eq!(
            tally(&runs),
            Tally {
                crashes: 2,
                runs: 3
            }
        );
        runs[0].recorded_at = days_ago(8);
        assert_eq!(
            tally(&runs),
            Tally {
                crashes: 1,
                runs: 2
            }
        );
    }
}
