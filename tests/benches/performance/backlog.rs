//! Memory and restart time as the backlog grows.

use std::io::BufRead;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use auditwire_tests::config::channel;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::events::{self, Events};
use auditwire_tests::receiver::{Receiver, Reply};
use auditwire_tests::wait::{self, PATIENCE};
use serde_json::json;

use crate::figures::{Figures, verdict};
use crate::usage;
use crate::workload::{EVENTS, Workload};

const RESTARTS: usize = 5;
const TARGET_GROWTH: f64 = 1.1;
const TARGET_RESTART_MS: f64 = 1000.0;
const CHANNEL: &str = "waiting";

#[derive(Default)]
struct Backlog {
    filling_mib: f64,
    restart_ms: Figures,
    draining_mib: f64,
}

pub async fn run(workload: &Workload) {
    let mut results = [1, 10].map(|workloads| (workloads, Backlog::default()));
    for (workloads, backlog) in &mut results {
        eprintln!("backlog: {} events", *workloads * EVENTS);
        backlog.measure(workload, *workloads).await;
    }

    println!("\n| Pending | Peak RSS filling, MiB | Restart to first acknowledgement, ms | Peak RSS draining, MiB |");
    println!("|---|---|---|---|");
    for (workloads, Backlog { filling_mib, restart_ms, draining_mib }) in &results {
        println!("| {} | {filling_mib:.1} | {restart_ms} | {draining_mib:.1} |", workloads * EVENTS);
    }
    let [(_, small), (_, large)] = results;
    let growth = large.peak_mib() / small.peak_mib();
    println!("\nTen times the backlog takes {growth:.2} times the memory: {}", verdict(growth <= TARGET_GROWTH));
    println!("Intake resumes within a second: {}", verdict(large.restart_ms.median() <= TARGET_RESTART_MS));
}

impl Backlog {
    async fn measure(&mut self, workload: &Workload, workloads: u64) {
        let mut receiver = Receiver::http().await;
        receiver.stop().await;
        let destination = json!({"http": {"url": receiver.url("/"), "body": "Ndjson"}});
        let spec = json!({"destination": destination, "delivery": {"retry": {"maxInterval": "1s"}}});
        let mut dispatcher = Dispatcher::run(&[channel(CHANNEL, spec)]).await;
        let peak_mib = |dispatcher: &mut Dispatcher| usage::peak_rss_mib(dispatcher.process().id()).expect("it runs");

        for _ in 0..workloads {
            workload.post(&dispatcher).await;
        }
        let pending = workloads * EVENTS;
        dispatcher.wait_for(CHANNEL, "to hold every event", |status| status.pending == pending).await;
        self.filling_mib = peak_mib(&mut dispatcher);

        for _ in 0..RESTARTS {
            self.restart_ms.add(restart(&mut dispatcher).await.as_secs_f64() * 1000.0);
        }

        assert_eq!(drain(&dispatcher, &mut receiver).await, pending + RESTARTS as u64);
        self.draining_mib = peak_mib(&mut dispatcher);
    }

    fn peak_mib(&self) -> f64 {
        self.filling_mib.max(self.draining_mib)
    }
}

/// The time from `kill -9` until one more event is acknowledged.
async fn restart(dispatcher: &mut Dispatcher) -> Duration {
    let event = events::ndjson(&Events::new(fastrand::Rng::with_seed(0), 1).batch(1));
    let start = Instant::now();
    dispatcher.kill();
    dispatcher.spawn();
    while let Err(error) = dispatcher.post(event.clone()).await {
        assert!(start.elapsed() < PATIENCE, "intake did not resume: {error:#}");
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    start.elapsed()
}

fn count_lines(mut text: &[u8]) -> u64 {
    std::iter::from_fn(|| text.skip_until(b'\n').ok().filter(|&length| length > 0)).count() as u64
}

/// Lets the backlog out, and counts what arrives.
async fn drain(dispatcher: &Dispatcher, receiver: &mut Receiver) -> u64 {
    let arrived = Arc::new(AtomicU64::new(0));
    let counter = arrived.clone();
    receiver.keep_nothing();
    receiver.script(move |request| {
        counter.fetch_add(count_lines(&request.body), Ordering::Relaxed);
        Reply::status(200)
    });
    receiver.start().await;
    wait::until("the backlog to drain", async || {
        let status = dispatcher.channel(CHANNEL).await;
        status.pending == 0 && status.delivered > 0
    })
    .await;
    arrived.load(Ordering::Relaxed)
}
