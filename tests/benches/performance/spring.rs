//! The starter against plain Spring Data Redis, from `publishEvent` or `XADD` to the listener.
//!
//! Both ends of a run share one JVM, so that they share a clock and a compiler. See `jvm/spring-bench`.

use std::process::Command;

use auditwire_tests::config::{channel, secret, secret_ref, subscription};
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::postgres::{OWNER, Postgres};
use auditwire_tests::redis::{ADMIN_PASSWORD, Redis};
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{paths, spring};
use serde::Deserialize;
use serde_json::json;

use crate::figures::{Figures, print_header, print_target};
use crate::listener::finish;
use crate::plan::{SCALE, rounds};

const SHARDS: [u32; 2] = [1, 10];
/// A run takes nine of them: four to warm up, three of flood, and two at a set rate.
const ROUND_MILLIS: f64 = 3500.0;
const TARGET_SPEED_UP: f64 = 2.0;
const TARGET_P99_MILLIS: f64 = 30.0;
const TARGET_HEAP_MB: f64 = 3.0;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Measured {
    per_second: Vec<f64>,
    p50_millis: f64,
    p99_millis: f64,
    heap_bytes: f64,
}

impl Measured {
    fn peak(&self) -> Figures {
        let mut figures = Figures::default();
        self.per_second.iter().for_each(|rate| figures.add(*rate));
        figures
    }
}

pub async fn run() {
    build();
    let mut results = Vec::new();
    for shards in SHARDS {
        let plain = plain(shards).await;
        let rate = plain.peak().median() / 2.0;
        results.push((shards, rate, plain, starter("starter", shards, &[format!("--bench.rate={rate}")]).await));
    }
    let with = starter("idle", 1, &[]).await;
    let without = jvm("idle", 1, &["--auditwire.enabled=false".into()]);

    print_header(&["Shards", "Way", "Events a second", "Set rate", "p50, ms", "p99, ms"]);
    for (shards, rate, plain, starter) in &results {
        for (way, measured) in [("Spring Data Redis", plain), ("Auditwire", starter)] {
            let Measured { p50_millis, p99_millis, .. } = measured;
            println!("| {shards} | {way} | {} | {rate:.0} | {p50_millis:.1} | {p99_millis:.1} |", measured.peak());
        }
    }
    println!();
    for (shards, _, plain, starter) in &results {
        let (times, p99) = (starter.peak().median() / plain.peak().median(), starter.p99_millis);
        print_target(format_args!("{shards} shards: {times:.1} times the plain throughput"), times >= TARGET_SPEED_UP);
        print_target(format_args!("{shards} shards: p99 {p99:.1} ms at half the plain peak"), p99 < TARGET_P99_MILLIS);
    }
    let heap = (with.heap_bytes - without.heap_bytes) / 1e6;
    print_target(format_args!("the idle starter holds {heap:.2} MB of heap"), heap < TARGET_HEAP_MB);
}

/// The starter's outbox, against inserts that nobody reads.
pub async fn run_outbox() {
    build();
    let postgres = Postgres::start().await;
    let database = [
        "--spring.autoconfigure.exclude=".to_owned(),
        format!("--spring.datasource.url={}", postgres.jdbc_url()),
        format!("--spring.datasource.username={OWNER}"),
    ];
    let inserts = jvm("insert", 1, &[&database[..], &["--auditwire.enabled=false".into()]].concat());
    let outbox = starter("outbox", 1, &database).await;

    print_header(&["Way", "Events a second", "At half of that, p50 ms", "p99, ms"]);
    for (way, measured) in [("Inserts alone", inserts), ("Auditwire's outbox", outbox)] {
        println!("| {way} | {} | {:.1} | {:.1} |", measured.peak(), measured.p50_millis, measured.p99_millis);
    }
}

fn build() {
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "-Pspring-bench", "--projects=!keycloak", "-Dmaven.test.skip", "package"]);
    finish(maven.current_dir(paths::repository().join("jvm")));
}

async fn plain(shards: u32) -> Measured {
    let redis = Redis::new(None, "").await;
    let url = format!("--spring.data.redis.url=redis://default:{ADMIN_PASSWORD}@{}", redis.address());
    jvm("plain", shards, &[url, "--auditwire.enabled=false".into()])
}

/// Each end has its own dispatcher, as in a cluster.
async fn starter(way: &str, shards: u32, properties: &[String]) -> Measured {
    let (redis, inbox) = (Redis::new(None, "").await, Scratch::new("inbox"));
    let (url, auth) = (format!("redis://{}", redis.address()), secret_ref("redis"));
    let login = secret("redis", &[("password", ADMIN_PASSWORD)]);
    let to = json!({"redis": {"url": url, "auth": auth, "stream": "{topic}", "shards": shards, "pack": "Gzip"}});
    let from = json!({"redis": {"url": url, "auth": auth, "streams": ["orders"], "shards": shards}});
    let orders = channel("orders", json!({"destination": to, "filter": {"kinds": ["App"]}}));
    let mut sending = Dispatcher::new(&[orders, login.clone()]).with_option("--inbox", inbox.path());
    sending.start().await;
    let receiving = Dispatcher::run(&[subscription("bench", json!({"source": from})), login]).await;
    let ends = [
        format!("--auditwire.inbox={}", inbox.path().display()),
        "--auditwire.url=http://${bench.dispatcher.${spring.application.name}}".into(),
        format!("--bench.dispatcher.publisher={}", sending.address()),
        format!("--bench.dispatcher.bench={}", receiving.address()),
    ];
    jvm(way, shards, &[&ends, properties].concat())
}

fn jvm(way: &str, shards: u32, properties: &[String]) -> Measured {
    let folder = Scratch::new("spring-bench");
    let mut java = spring::java(paths::repository().join("jvm/spring-bench"), &["-Xms1g", "-Xmx1g"]);
    java.args(properties).args([
        format!("--bench.way={way}"),
        format!("--bench.shards={shards}"),
        format!("--bench.rounds={}", rounds(3)),
        format!("--bench.round-millis={:.0}", (ROUND_MILLIS * *SCALE).max(200.0)),
        format!("--bench.results={}", folder.join("results").display()),
    ]);
    finish(&mut java);
    let measured = serde_json::from_slice(&std::fs::read(folder.join("results")).expect("results")).expect("JSON");
    eprintln!("{way}, {shards} shards: {measured:.1?}");
    measured
}
