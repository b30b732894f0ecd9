//! The queue's promises, on both back ends.

use std::sync::Mutex;

use anyhow::anyhow;
use futures_util::future::join_all;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::*;
use crate::store::kv::Record;
use crate::store::kv::tests::on_both_back_ends;

on_both_back_ends! {
    a_lane_runs_by_priority_then_arrival,
    a_delivery_is_queued_once_until_it_is_forgotten,
    jobs_with_one_key_coalesce_and_keep_the_earlier_time,
    a_request_during_a_run_makes_it_run_again,
    a_job_goes_on_in_steps_behind_the_others,
    a_failing_job_backs_off_and_then_is_exhausted_but_not_lost,
    an_exhausted_job_is_replayed_revived_or_pruned,
    a_replay_in_steps_succeeds_with_its_last,
    waiting_costs_no_attempt,
    a_panic_harms_no_other_job,
    only_checkpointed_effects_survive_a_failure,
    periodic_jobs_are_never_pending,
    a_stuck_group_holds_up_no_other,
    background_work_leaves_slots_free,
    a_job_that_lost_its_lease_commits_nothing,
}

#[derive(Clone, Serialize, Deserialize)]
struct Job {
    spec: Spec,
    steps: Vec<Step>,
}

/// What a job does after it has counted itself in the store.
#[derive(Clone, Serialize, Deserialize)]
enum Step {
    Enqueue(Job),
    Checkpoint,
    AwaitGate,
    FailWhileBroken,
    WaitWhileBroken,
    GiveUpWhileBroken,
    Panic,
}

impl Work for Job {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }
}

fn job(key: &str, steps: impl Into<Vec<Step>>) -> Job {
    let spec = Spec {
        key: key.to_owned(),
        lane: Lane::Exclusive(1),
        priority: Priority::Publish,
        group: Some(1),
        periodic: false,
    };
    let steps = steps.into();
    Job { spec, steps }
}

impl Job {
    fn with(mut self, change: impl FnOnce(&mut Spec)) -> Self {
        change(&mut self.spec);
        self
    }
}

/// How many runs of a job took effect.
#[derive(Serialize, Deserialize)]
struct Effects(u32);

impl Record for Effects {
    const TABLE: &'static str = "effects";
    type Key = String;
}

struct Bench {
    store: Store,
    clock: Clock,
    queue: Queue<Job>,
    started: watch::Sender<Vec<String>>,
    gate: Semaphore,
    broken: Mutex<bool>,
}

impl Handler<Job> for Arc<Bench> {
    async fn handle(&self, job: Job, attempt: &mut Attempt<Job>) -> Result<(), JobError> {
        let key = job.spec.key;
        let Effects(earlier) = attempt.txn.get(&key).await?.unwrap_or(Effects(0));
        attempt.txn.put(&key, &Effects(earlier + 1));
        self.started.send_modify(|started| started.push(key));
        let broken = *self.broken.lock().unwrap();
        for step in job.steps {
            match step {
                Step::Enqueue(next) => attempt.enqueue(next),
                Step::Checkpoint => attempt.checkpoint().await?,
                Step::AwaitGate => _ = self.gate.acquire().await,
                Step::Panic => panic!("on purpose"),
                _ if !broken => {}
                Step::FailWhileBroken => return Err(JobError::Retry(anyhow!("broken"))),
                Step::GiveUpWhileBroken => return Err(JobError::GiveUp(anyhow!("hopeless"))),
                Step::WaitWhileBroken => return Err(JobError::Wait(self.clock.now() + HOUR)),
            }
        }
        Ok(())
    }
}

const HOUR: SignedDuration = SignedDuration::from_hours(1);

impl Bench {
    async fn new(store: Store, jobs: impl IntoIterator<Item = Job>) -> Arc<Self> {
        let clock = Clock::system();
        let queue = Queue::new(store.clone(), clock.clone());
        let jobs = jobs.into_iter().collect();
        queue.submit("first", jobs).await.unwrap();
        Arc::new(Self {
            store,
            clock,
            queue,
            started: watch::Sender::default(),
            gate: Semaphore::new(0),
            broken: Mutex::new(true),
        })
    }

    fn work(self: &Arc<Self>) -> AbortOnDropHandle<()> {
        let bench = Arc::clone(self);
        AbortOnDropHandle::new(tokio::spawn(async move {
            let never = CancellationToken::new();
            bench.queue.work(Arc::clone(&bench), never).await;
        }))
    }

    /// The jobs that have been started, once nothing is due.
    async fn drained(&self) -> Vec<String> {
        self.queue.drain().await.unwrap();
        self.started.borrow().clone()
    }

    async fn after(&self, pause: SignedDuration) -> Vec<String> {
        self.clock.advance(pause.unsigned_abs());
        self.drained().await
    }

    async fn has_started(&self, key: &str) {
        let mut started = self.started.subscribe();
        let has_started = started.wait_for(|keys| keys.iter().any(|it| it == key));
        has_started.await.unwrap();
    }

    async fn effects(&self, key: &str) -> u32 {
        let effects = self.store.txn().get(&key.to_owned()).await.unwrap();
        effects.map_or(0, |Effects(count)| count)
    }

    async fn pending_and_exhausted(&self) -> [u64; 2] {
        let overview = self.queue.overview().await.unwrap();
        [overview.pending, overview.exhausted]
    }

    fn mend(&self) {
        *self.broken.lock().unwrap() = false;
    }
}

async fn a_lane_runs_by_priority_then_arrival(store: Store) {
    let jobs = [
        job("sweep", []).with(|it| it.priority = Priority::Background),
        job("z", []),
        job("a", []),
        job("intake", []).with(|it| it.priority = Priority::Intake),
    ];
    let bench = Bench::new(store, jobs).await;
    assert_eq!(bench.pending_and_exhausted().await, [4, 0]);
    let _worker = bench.work();
    assert_eq!(bench.drained().await, ["intake", "z", "a", "sweep"]);
    assert_eq!(bench.pending_and_exhausted().await, [0, 0]);
}

async fn a_delivery_is_queued_once_until_it_is_forgotten(store: Store) {
    let bench = Bench::new(store, []).await;
    let _worker = bench.work();
    let submit = async || {
        bench
            .queue
            .submit("guid", vec![job("a", [])])
            .await
            .unwrap()
    };
    let receipts = join_all((0..10).map(|_| submit())).await;
    let accepted = receipts.iter().filter(|it| **it == Receipt::Accepted);
    assert_eq!(accepted.count(), 1);

    for (days, receipt) in [(6, Receipt::Repeated), (2, Receipt::Accepted)] {
        assert_eq!(bench.after(HOUR * 24 * days).await, ["a"]);
        bench.queue.prune_deliveries().await.unwrap();
        assert_eq!(submit().await, receipt);
    }
}

async fn jobs_with_one_key_coalesce_and_keep_the_earlier_time(store: Store) {
    let jobs = [
        job("a", []),
        job("b", []),
        job("a", [Step::WaitWhileBroken]),
    ];
    let bench = Bench::new(store, jobs).await;
    assert_eq!(bench.pending_and_exhausted().await, [2, 0]);
    let _worker = bench.work();
    assert_eq!(bench.drained().await, ["a", "b"]);

    bench.queue.enqueue(job("a", [])).await.unwrap();
    assert_eq!(bench.drained().await, ["a", "b", "a"]);
    assert_eq!(bench.after(HOUR * 2).await, ["a", "b", "a"]);
}

async fn a_request_during_a_run_makes_it_run_again(store: Store) {
    let slow = job("a", [Step::AwaitGate]).with(|it| it.lane = Lane::Parallel);
    let bench = Bench::new(store, [slow.clone()]).await;
    let _worker = bench.work();
    bench.has_started("a").await;
    for _ in 0..5 {
        bench.queue.enqueue(slow.clone()).await.unwrap();
    }
    bench.gate.close();
    assert_eq!(bench.drained().await, ["a", "a"]);
    assert_eq!(bench.effects("a").await, 2);
}

async fn a_job_goes_on_in_steps_behind_the_others(store: Store) {
    let long = job("long", [Step::Enqueue(job("long", [])), Step::Checkpoint]);
    let bench = Bench::new(store, [long, job("short", [])]).await;
    let _worker = bench.work();
    assert_eq!(bench.drained().await, ["long", "short", "long"]);
}

async fn a_failing_job_backs_off_and_then_is_exhausted_but_not_lost(store: Store) {
    let bench = Bench::new(store, [job("a", [Step::FailWhileBroken]), job("b", [])]).await;
    let _worker = bench.work();
    while let Some(due) = bench.queue.drain().await.unwrap() {
        bench.clock.advance_to(due);
    }
    assert_eq!(bench.drained().await.concat(), "abaaaaaa");
    assert_eq!(bench.pending_and_exhausted().await, [0, 1]);
    let (_, exhausted) = &bench.queue.exhausted(9).await.unwrap()[0];
    assert_eq!((exhausted.attempts, &*exhausted.error), (7, "broken"));
    assert_eq!(exhausted.next_try, Some(exhausted.failed_at + HOUR / 30));

    bench.mend();
    bench.after(HOUR).await;
    assert_eq!(bench.effects("a").await, 1);
    assert_eq!(bench.pending_and_exhausted().await, [0, 0]);
}

async fn an_exhausted_job_is_replayed_revived_or_pruned(store: Store) {
    let jobs = ["a", "b", "c"].map(|key| job(key, [Step::GiveUpWhileBroken]));
    let bench = Bench::new(store, jobs).await;
    let _worker = bench.work();
    bench.drained().await;
    for _ in 0..30 {
        bench.after(HOUR).await;
    }
    let tries = "abc".repeat(29);
    bench.mend();
    assert_eq!(
        bench.after(HOUR * 24 * 29).await.concat().len(),
        tries.len()
    );
    bench.queue.prune_exhausted().await.unwrap();

    assert!(bench.queue.replay("a").await.unwrap());
    assert!(!bench.queue.replay("unknown").await.unwrap());
    bench.queue.enqueue(job("b", [])).await.unwrap();
    assert_eq!(bench.after(HOUR * 24 * 2).await[tries.len()..], ["a", "b"]);
    assert_eq!(bench.pending_and_exhausted().await, [0, 1]);
    bench.queue.prune_exhausted().await.unwrap();
    assert_eq!(bench.pending_and_exhausted().await, [0, 0]);
}

async fn a_replay_in_steps_succeeds_with_its_last(store: Store) {
    let last = job("long", [Step::AwaitGate]);
    let steps = [Step::GiveUpWhileBroken, Step::Enqueue(last)];
    let bench = Bench::new(store, [job("long", steps)]).await;
    let _worker = bench.work();
    bench.drained().await;
    let replay = async || bench.queue.replays(9).await.unwrap().remove(0).1;

    bench.mend();
    bench.queue.replay("long").await.unwrap();

    let mut started = bench.started.subscribe();
    started.wait_for(|keys| keys.len() == 3).await.unwrap();
    assert_eq!(replay().await.state, ReplayState::Pending);
    bench.gate.add_permits(1);
    bench.drained().await;
    assert_eq!(replay().await.state, ReplayState::Succeeded);
}

async fn waiting_costs_no_attempt(store: Store) {
    let bench = Bench::new(store, [job("a", [Step::WaitWhileBroken])]).await;
    let _worker = bench.work();
    bench.drained().await;
    for runs in 2..10 {
        assert_eq!(bench.after(HOUR).await.len(), runs);
    }
    assert_eq!(bench.pending_and_exhausted().await, [1, 0]);
}

async fn a_panic_harms_no_other_job(store: Store) {
    let bench = Bench::new(store, [job("a", [Step::Panic]), job("b", [])]).await;
    let _worker = bench.work();
    while let Some(due) = bench.queue.drain().await.unwrap() {
        bench.clock.advance_to(due);
    }
    assert_eq!([bench.effects("a").await, bench.effects("b").await], [0, 1]);
    let exhausted = bench.queue.exhausted(9).await.unwrap();
    assert_eq!(exhausted[0].1.error, "the job panicked: on purpose");
}

async fn only_checkpointed_effects_survive_a_failure(store: Store) {
    let steps = [
        Step::Enqueue(job("kept", [])),
        Step::Checkpoint,
        Step::Enqueue(job("dropped", [])),
        Step::GiveUpWhileBroken,
    ];
    let bench = Bench::new(store, [job("a", steps)]).await;
    let _worker = bench.work();
    assert_eq!(bench.drained().await, ["a", "kept"]);
    assert_eq!(bench.effects("a").await, 1);
}

async fn periodic_jobs_are_never_pending(store: Store) {
    let hourly = job("a", [Step::GiveUpWhileBroken]).with(|it| it.periodic = true);
    let bench = Bench::new(store, [hourly]).await;
    assert_eq!(bench.pending_and_exhausted().await, [0, 0]);
    let _worker = bench.work();
    assert_eq!(bench.queue.drain().await.unwrap(), None);
    assert_eq!(bench.after(HOUR).await, ["a", "a"]);
}

/// Fifty jobs in lanes of their own and fifty parallel ones, which wait for the gate.
fn flood(change: impl Fn(u64, &mut Spec)) -> impl Iterator<Item = Job> {
    (0..100).map(move |number| {
        job(&number.to_string(), [Step::AwaitGate]).with(|spec| {
            spec.lane = [Lane::Exclusive(number + 2), Lane::Parallel][number as usize % 2];
            change(number, spec);
        })
    })
}

async fn assert_others_get_through(bench: Arc<Bench>, group: u64) {
    let _worker = bench.work();
    bench.has_started("0").await;
    for (key, lane) in [("a", Lane::Exclusive(1)), ("b", Lane::Parallel)] {
        let other = job(key, []).with(|it| (it.lane, it.group) = (lane, Some(group)));
        bench.queue.enqueue(other).await.unwrap();
        bench.has_started(key).await;
    }
    bench.gate.close();
    assert_eq!(bench.drained().await.len(), 102);
}

async fn a_stuck_group_holds_up_no_other(store: Store) {
    assert_others_get_through(Bench::new(store, flood(|_, _| {})).await, 2).await;
}

async fn background_work_leaves_slots_free(store: Store) {
    let jobs = flood(|number, it| (it.priority, it.group) = (Priority::Background, Some(number)));
    assert_others_get_through(Bench::new(store, jobs).await, 0).await;
}

async fn a_job_that_lost_its_lease_commits_nothing(store: Store) {
    let bench = Bench::new(store.clone(), [job("a", [Step::AwaitGate])]).await;
    let _worker = bench.work();
    bench.has_started("a").await;

    let mut txn = store.txn();
    txn.delete::<lease::Holder>(&"lane/1".to_owned());
    txn.commit().await.unwrap();
    bench.gate.close();
    assert_eq!(bench.drained().await, ["a", "a"]);
    assert_eq!(bench.effects("a").await, 1);
}

#[tokio::test]
async fn on_sled_an_abandoned_job_resumes_at_once() {
    let bench = Bench::new(Store::temporary(), [job("a", [Step::AwaitGate])]).await;
    let worker = bench.work();
    bench.has_started("a").await;
    drop(worker);

    let _successor = bench.work();
    let mut started = bench.started.subscribe();
    started.wait_for(|keys| keys.len() == 2).await.unwrap();
    bench.gate.close();
    bench.drained().await;
    assert_eq!(bench.effects("a").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ALIBI_TEST_DATABASE_URL"]
async fn replicas_share_the_work_and_each_lane_has_one_writer() {
    let jobs = (0..300).map(|number| {
        let lane = [Lane::Exclusive(1), Lane::Parallel][number % 2];
        job(&number.to_string(), []).with(|it| it.lane = lane)
    });
    let bench = Bench::new(crate::store::kv::tests::postgres_store().await, jobs).await;
    let _workers = [bench.work(), bench.work(), bench.work()];
    let started = bench.drained().await;
    assert_eq!(started.len(), 300);
    let numbers = started.iter().map(|key| key.parse::<u32>().unwrap());
    assert!(numbers.filter(|number| number % 2 == 0).is_sorted());
}
