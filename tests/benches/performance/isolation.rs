//! A healthy channel's throughput, alone and beside broken ones.

use auditwire_tests::config::channel;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::kafka::Kafka;
use auditwire_tests::ports;
use auditwire_tests::receiver::{Receiver, Reply};
use serde_json::{Value, json};

use crate::figures::{print_header, print_target};
use crate::http;
use crate::plan::{in_turn, scaled};
use crate::rig::{MEASURED, Rig};
use crate::topic::Topic;
use crate::usage::Meter;
use crate::workload::{self, BATCH, Batch};

const EVENTS: usize = 200_000;
const ROUNDS: usize = 5;
const TARGET_PERCENT: f64 = 90.0;

pub async fn run() {
    let batches = workload::batches(&workload::ordinary(scaled(EVENTS)), BATCH);
    let hung = Receiver::http().await;
    hung.script(|_| Reply::Hang);
    let broken = [
        ("hung", json!({"http": {"url": hung.url("/"), "body": "Ndjson"}})),
        ("refusing", json!({"rabbitmq": {"url": format!("amqp://{}/%2f", ports::free_address())}})),
        ("misconfigured", json!({"kafka": {"brokers": [Kafka::shared().await.bootstrap()], "topic": "misspelt"}})),
    ];
    let [[alone], [beside]] =
        in_turn(ROUNDS, &[0, broken.len()], async |&count| [throughput(&broken[..count], &batches).await]).await;

    print_header(&["The healthy channel", "Events per second"]);
    println!("| Alone | {alone} |\n| Beside three broken channels | {beside} |\n");
    let kept = beside.median() / alone.median() * 100.0;
    print_target(format_args!("it keeps {kept:.0}%, at least {TARGET_PERCENT}%"), kept >= TARGET_PERCENT);
}

async fn throughput(neighbours: &[(&str, Value)], batches: &[Batch]) -> f64 {
    let topic = Topic::create().await;
    let mut channels: Vec<_> = neighbours.iter().map(|(name, to)| channel(name, json!({"destination": to}))).collect();
    channels.push(channel(MEASURED, topic.spec()));
    let mut rig = Rig::start(Dispatcher::new(&channels)).await;
    let (meter, total) = (Meter::start(rig.id()), rig.sent + workload::events(batches));
    http::post_events(rig.dispatcher.address(), batches, 1);
    // A request for status would count the broken channels' backlogs, which delivery does not wait for.
    topic.wait_for(total).await;
    let usage = meter.read();
    for (name, _) in neighbours {
        rig.dispatcher.wait_for(name, "to hold every event", |status| status.pending == total as u64).await;
    }
    topic.finish(total).await;
    usage.per_second(workload::events(batches))
}
