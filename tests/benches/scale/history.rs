//! Writes a history straight into the store, through the server's own ledger.

use std::collections::BTreeSet;

use alibi_bot::internals::*;
use alibi_signatures::{Crash, Fingerprint, FingerprintId, Rules};
use alibi_tests::github::TRUNK;
use alibi_tests::harness::TestBot;
use anyhow::{Context, Result};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use crate::crashes::{Crashes, popular};
use crate::timing::Timing;

const DAYS: i64 = 89;
const JOBS: usize = 12;
const PASSES_A_DAY: usize = 20;
const PULLS: u64 = 20_000;
const SAMPLES: usize = 5000;
/// How many crashes or sightings are committed together.
const BATCH: usize = 200;

pub struct History {
    store: Store,
    repo: RepoId,
    now: Timestamp,
    rules: Rules,
    crashes: Crashes,
    /// How many of the crashes have been filed. Some joined an earlier one's signature.
    filed: usize,
    founders: Vec<FingerprintId>,
    rng: Rng,
}

impl History {
    pub async fn open(bot: &TestBot) -> Result<Self> {
        Ok(Self {
            store: Store::open(&bot.deployment().settings()).await?,
            repo: RepoId(bot.repo.0),
            now: bot.clock.now(),
            rules: Rules::default(),
            crashes: Crashes::new(),
            filed: 0,
            founders: Vec::new(),
            rng: Rng::with_seed(1),
        })
    }

    pub async fn grow_to(&mut self, signatures: usize) -> Result<()> {
        let mut ledger = self.ledger();
        while self.founders.len() < signatures {
            let filing = self
                .file(&mut ledger, &self.crashes.bug(self.filed))
                .await?;
            if filing.signature.fingerprints.len() == 1 {
                self.founders.push(filing.fingerprint);
            }
            self.filed += 1;
            self.commit_now_and_then(&mut ledger, self.filed).await?;
        }
        Ok(self.writes_of(&mut ledger).commit_durably().await?)
    }

    /// Known crashes are drawn evenly from all, so the cache helps as little as it can.
    pub async fn time_matching(&mut self) -> Result<()> {
        let filed = self.filed;
        self.time("a known crash", Crashes::bug).await?;
        self.time("a known crash by another path", Crashes::variant)
            .await?;
        self.time("a new crash", |crashes, number| crashes.bug(filed + number))
            .await
    }

    async fn time(&mut self, name: &str, make: impl Fn(&Crashes, usize) -> Crash) -> Result<()> {
        let (mut timing, mut joined) = (Timing::default(), 0);
        for _ in 0..SAMPLES {
            let crash = make(&self.crashes, self.rng.usize(..self.filed));
            let matching = async {
                let mut fingerprint = Fingerprint::of(&crash, &self.rules);
                self.ledger().look_up(&mut fingerprint).await
            };
            let (matched, _) = timing.time(matching).await?;
            joined += usize::from(matched.join.is_some());
        }
        timing.print(&format!("{name}: {joined} joined"));
        Ok(())
    }

    /// Each signature gets one, and a few get most of the rest.
    pub async fn add_sightings(&mut self, total: usize) -> Result<()> {
        let mut counts = vec![1; self.founders.len()];
        for _ in counts.len()..total {
            counts[popular(&mut self.rng, self.founders.len())] += 1;
        }
        let (mut ledger, mut saved) = (self.ledger(), 0);
        for (index, (id, count)) in self.founders.clone().into_iter().zip(counts).enumerate() {
            let signature = ledger.signature_of(id).await?;
            let mut signature = signature.context("a signature is missing")?;
            for _ in 0..count {
                let sighting = self.sighting();
                ledger
                    .add_sighting(&mut signature, id, &format!("job {saved}"), &sighting)
                    .await?;
                saved += 1;
                self.commit_now_and_then(&mut ledger, saved).await?;
            }
            if index % 50 == 0 {
                signature.labels = BTreeSet::from(["triaged".to_owned()]);
            }
            ledger.save_signature(&signature).await?;
        }
        self.add_passes(&mut ledger).await?;
        Ok(self.writes_of(&mut ledger).commit().await?)
    }

    /// Excuses on the track record. One in ten was withdrawn, and so is listed as in doubt.
    pub async fn add_verdicts(&mut self, total: usize) -> Result<()> {
        let mut ledger = self.ledger();
        for saved in 0..total as u64 {
            let crashed = self.sighting();
            let verdict = RecordedVerdict {
                pull: IssueNumber(1 + saved % PULLS),
                ordinal: u32::try_from(saved / PULLS)?,
                head: crashed.commit.clone(),
                verdict: VerdictKind::Known,
                told_at: crashed.began,
                crash: self.founders[popular(&mut self.rng, self.founders.len())],
                judged: Vec::new(),
                commits: [crashed.commit].into(),
                job: crashed.job,
                job_url: crashed.url,
                is_dry_run: false,
                is_hidden: false,
                can_be_withdrawn: false,
                since: Aftermath {
                    turned_into: saved.is_multiple_of(10).then_some(VerdictKind::Possible),
                    ..Aftermath::default()
                },
            };
            ledger.save_verdict(verdict).await?;
            self.commit_now_and_then(&mut ledger, saved as usize)
                .await?;
        }
        Ok(self.writes_of(&mut ledger).commit().await?)
    }

    pub async fn close(self) -> Result<()> {
        self.store.txn().commit_durably().await?;
        self.store.close();
        Ok(())
    }

    fn ledger(&self) -> Ledger {
        Ledger::new(self.store.txn(), self.repo)
    }

    fn writes_of(&self, ledger: &mut Ledger) -> Txn {
        let mut txn = self.store.txn();
        ledger.move_writes_to(&mut txn);
        txn
    }

    async fn file(&self, ledger: &mut Ledger, crash: &Crash) -> Result<Filing> {
        Ok(ledger
            .file_crash(&crash.clone().into(), &self.rules, self.now)
            .await?)
    }

    async fn commit_now_and_then(&self, ledger: &mut Ledger, written: usize) -> Result<()> {
        if written.is_multiple_of(BATCH) {
            self.writes_of(ledger).commit().await?;
        }
        Ok(())
    }

    async fn add_passes(&mut self, ledger: &mut Ledger) -> Result<()> {
        for scope in [Scope::Trunk(TRUNK.into()), Scope::Pulls] {
            for run in 0..JOBS * PASSES_A_DAY * DAYS as usize {
                let Sighting { commit, began, .. } = self.sighting();
                let green = PassingRun::new(commit, began);
                ledger
                    .count_pass(&scope, &ci_job(run % JOBS), green)
                    .await?;
            }
        }
        Ok(())
    }

    fn sighting(&mut self) -> Sighting {
        let rng = &mut self.rng;
        let began = self.now - SignedDuration::from_secs(rng.i64(0..DAYS * 24 * 60 * 60));
        let (number, base) = (IssueNumber(rng.u64(100..PULLS)), Some(TRUNK.into()));
        let (run, job) = (rng.u32(..), rng.u32(..));
        Sighting {
            origin: match rng.u8(..4) {
                0 => Origin::Trunk(TRUNK.into()),
                _ => Origin::Pull { number, base },
            },
            commit: format!("{:032x}{run:08x}", rng.u128(..))
                .parse()
                .expect("not a hash"),
            tested: Tested::Commit,
            mask: None,
            job_seconds: 900,
            job: ci_job(rng.usize(..JOBS)),
            url: Some(format!(
                "https://github.com/acme/widgets/actions/runs/{run}/job/{job}"
            )),
            began,
            recorded_at: began,
            specific: true,
            historical: false,
            leaked_bytes: None,
            lines: Vec::new(),
            branch: None,
        }
    }
}

fn ci_job(job: usize) -> CiJob {
    CiJob {
        workflow: None,
        name: format!("linux-asan (shard {job})"),
    }
}
