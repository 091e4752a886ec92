//! The measurements of docs/performance.md. Arguments choose among the `BENCHMARKS`.

mod backlog;
mod catch_up;
mod chart;
mod cost;
mod fan_out;
mod figures;
mod http;
mod idle;
mod inbox;
mod isolation;
mod listener;
mod paced;
mod peers;
mod plan;
mod rig;
mod shaping;
mod slow_disk;
mod slow_receiver;
mod spring;
mod tokens;
mod topic;
mod usage;
mod workload;

use std::time::Instant;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

type Benchmark = (&'static str, fn() -> LocalBoxFuture<'static, ()>);

const BENCHMARKS: &[Benchmark] = &[
    ("cost", || cost::run().boxed_local()),
    ("paced", || paced::run().boxed_local()),
    ("idle", || idle::run().boxed_local()),
    ("fan-out", || fan_out::run().boxed_local()),
    ("isolation", || isolation::run().boxed_local()),
    ("slow-disk", || slow_disk::run().boxed_local()),
    ("slow-receiver", || slow_receiver::run().boxed_local()),
    ("shaping", || shaping::run().boxed_local()),
    ("backlog", || backlog::run().boxed_local()),
    ("listener", || async { listener::run() }.boxed_local()),
    ("tokens", || tokens::run().boxed_local()),
    ("spring", || spring::run().boxed_local()),
    ("outbox", || spring::run_outbox().boxed_local()),
    ("catch-up/http", || catch_up::run::<catch_up::Hook>().boxed_local()),
    ("catch-up/rabbitmq", || catch_up::run::<catch_up::Queue>().boxed_local()),
    ("catch-up/redis", || catch_up::run::<catch_up::Stream>().boxed_local()),
    ("catch-up/postgres", || catch_up::run::<catch_up::Table>().boxed_local()),
    ("catch-up/nats", || catch_up::run::<catch_up::Subject>().boxed_local()),
    ("catch-up/rocketmq", || catch_up::run::<catch_up::Broker>().boxed_local()),
    ("catch-up/elasticsearch", || catch_up::run::<catch_up::Index>().boxed_local()),
    ("catch-up/otlp", || catch_up::run::<catch_up::Logs>().boxed_local()),
    ("catch-up/syslog", || catch_up::run::<catch_up::Receiver>().boxed_local()),
];

// Senders block this thread, so background tasks get another.
#[tokio::main(worker_threads = 1)]
async fn main() {
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    let find = |wanted: String| {
        let is_wanted = |(name, _): &&Benchmark| *name == wanted || name.split('/').next() == Some(&wanted);
        let found: Vec<_> = BENCHMARKS.iter().filter(is_wanted).collect();
        assert!(!found.is_empty(), "no benchmark {wanted}: choose among {names:?}");
        found
    };
    // Cargo adds `--bench`.
    let mut chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).flat_map(find).collect();
    if chosen.is_empty() {
        chosen.extend(BENCHMARKS);
    }
    println!("{}; scale {}", usage::machine(), *plan::SCALE);
    for (name, run) in chosen {
        println!("\n## {name}\n");
        let start = Instant::now();
        run().await;
        eprintln!("{name} took {:.0?}", start.elapsed());
    }
}
