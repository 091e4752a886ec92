//! A healthy channel's throughput, alone and beside broken ones.

use std::time::Instant;

use auditwire_tests::config::channel;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::kafka::Kafka;
use auditwire_tests::ports;
use auditwire_tests::receiver::{Receiver, Reply};
use serde_json::{Value, json};

use crate::figures::{Figures, verdict};
use crate::workload::{EVENTS, Workload};

const RUNS: usize = 7;
const TARGET_SHARE: f64 = 0.9;

pub async fn run(workload: &Workload) {
    let kafka = Kafka::local().await;
    let hung = Receiver::http().await;
    hung.script(|_| Reply::Hang);
    let broken = [
        ("hung", json!({"http": {"url": hung.url("/"), "body": "Ndjson"}})),
        ("refusing", json!({"rabbitmq": {"url": format!("amqp://{}/%2f", ports::free_address())}})),
        ("misconfigured", json!({"kafka": {"brokers": [kafka.bootstrap()], "topic": "misspelt"}})),
    ];

    throughput(&kafka, "warm-up", &[], workload).await;
    let (mut alone, mut beside) = (Figures::default(), Figures::default());
    for round in 1..=RUNS {
        eprintln!("isolation: round {round} of {RUNS}");
        alone.add(throughput(&kafka, &format!("alone-{round}"), &[], workload).await);
        beside.add(throughput(&kafka, &format!("beside-{round}"), &broken, workload).await);
    }

    let share = beside.median() / alone.median();
    println!("\n| The healthy channel | Events per second |\n|---|---|");
    println!("| Alone | {alone} |\n| Beside three broken channels | {beside} |");
    println!("\nIt keeps {:.0}% of its throughput: {}", share * 100.0, verdict(share >= TARGET_SHARE));
}

async fn throughput(kafka: &Kafka, topic: &str, neighbours: &[(&str, Value)], workload: &Workload) -> f64 {
    kafka.create_topic(topic).await;
    let healthy = ("healthy", json!({"kafka": {"brokers": [kafka.bootstrap()], "topic": topic}}));
    let destinations = neighbours.iter().chain([&healthy]);
    let channels: Vec<_> = destinations.map(|(name, to)| channel(name, json!({"destination": to}))).collect();
    let dispatcher = Dispatcher::run(&channels).await;

    let start = Instant::now();
    workload.post(&dispatcher).await;
    assert_eq!(kafka.wait_for_count(topic, EVENTS).await, EVENTS);
    let seconds = start.elapsed().as_secs_f64();

    for (name, _) in neighbours {
        dispatcher.wait_for(name, "to hold every event", |status| status.pending == EVENTS).await;
    }
    kafka.delete_topic(topic).await;
    EVENTS as f64 / seconds
}
