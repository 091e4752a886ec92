//! A real Keycloak's token requests, with the listener on and off.
//!
//! Four servers take short turns, so that the machine's drift hits all alike. Two of them are off: how much those
//! differ is the noise.

use std::fs;
use std::time::{Duration, Instant};

use auditwire_tests::config::channel;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::kafka::Kafka;
use auditwire_tests::keycloak::{Client, Keycloak};
use auditwire_tests::ports;
use futures::future::join_all;
use futures::join;
use serde_json::json;

use crate::figures::{Figures, print_header, print_target};
use crate::plan::rounds;
use crate::usage::cpu_seconds;

const WARM_UP_ROUNDS: usize = 4;
const ROUNDS: usize = 13;
const TURN: Duration = Duration::from_secs(2);
const CALLERS: usize = 8;
const TARGET_LOSS: f64 = 2.0;
const REALM: &str = "shop";
const TOPIC: &str = "tokens";
const GRANT: [(&str, &str); 3] = [("grant_type", "client_credentials"), ("client_id", "batch"), ("client_secret", "x")];

struct Server {
    name: &'static str,
    keycloak: Keycloak,
    client: Client,
    dispatcher: Option<Dispatcher>,
    requests: u64,
    turns: Vec<Turn>,
}

struct Turn {
    per_second: f64,
    keycloak_micros: f64,
    dispatcher_micros: f64,
    kafka_micros: f64,
}

pub async fn run() {
    let mut kafka = Kafka::local().await;
    kafka.create_topic(TOPIC).await;
    eprintln!("tokens: starting four Keycloaks");
    let mut servers = <[Server; 4]>::from(join!(
        Server::start("Off", None),
        Server::start("Off, a second server", None),
        Server::start("On, Kafka up", Some(kafka.bootstrap())),
        Server::start("On, Kafka down", Some(ports::free_address().to_string())),
    ));
    let warm_up = rounds(WARM_UP_ROUNDS);
    for round in 0..warm_up + rounds(ROUNDS) {
        eprintln!("tokens: round {}", round + 1);
        for place in 0..servers.len() {
            let server = &mut servers[(round + place) % 4];
            let turn = server.take_turn(kafka.process().id()).await;
            server.turns.extend((round >= warm_up).then_some(turn));
        }
    }

    let [off, control, up, down] = &servers;
    assert_eq!(kafka.wait_for_count(TOPIC, up.requests).await, up.requests);
    let holding = down.dispatcher.as_ref().expect("it is on");
    holding.wait_for(TOPIC, "to hold every event", |status| status.pending == down.requests).await;

    print_header(&["Listener", "Requests per second", "Against off, %", "CPU µs: Keycloak", "Dispatcher", "Kafka"]);
    for server in &servers {
        let each = |figure: fn(&Turn) -> f64| figures(server.turns.iter().map(figure));
        let (rate, change) = (each(|turn| turn.per_second), figures(server.percent_against(off)));
        let (keycloak, dispatcher) = (each(|turn| turn.keycloak_micros), each(|turn| turn.dispatcher_micros));
        let kafka = each(|turn| turn.kafka_micros);
        println!("| {} | {rate} | {change:.1} | {keycloak} | {dispatcher} | {kafka} |", server.name);
    }
    let noise = figures(control.percent_against(off).map(f64::abs)).median();
    println!("\nThe two servers that are off differ by {noise:.1}% in the median round.");
    for server in [up, down] {
        let change = figures(server.percent_against(off)).median();
        print_target(format_args!("{}, {change:+.1}%", server.name), -change <= TARGET_LOSS.max(noise));
    }
}

impl Server {
    /// Without a broker it has no inbox either, so its listener does nothing.
    async fn start(name: &'static str, broker: Option<String>) -> Self {
        let mut keycloak = Keycloak::embedded();
        let mut dispatcher = None;
        if let Some(broker) = broker {
            let destination = json!({"kafka": {"brokers": [broker], "topic": TOPIC}});
            let spec = json!({"destination": destination, "filter": {"types": ["CLIENT_LOGIN"]}});
            let prepared = Dispatcher::new(&[channel(TOPIC, spec)]).with_option("--inbox", keycloak.inbox());
            dispatcher.insert(prepared).start().await;
        } else {
            keycloak = keycloak.with_env("AUDITWIRE_INBOX", "");
        }
        keycloak.start().await;
        let client = keycloak.client();
        client.create_realm(REALM).await;
        let batch = json!({"clientId": "batch", "secret": "x", "serviceAccountsEnabled": true});
        client.post(&format!("/{REALM}/clients"), batch).await;
        Self { name, keycloak, client, dispatcher, requests: 0, turns: Vec::new() }
    }

    async fn take_turn(&mut self, kafka: u32) -> Turn {
        let (before, start) = (self.cpu_seconds(kafka), Instant::now());
        let callers = (0..CALLERS).map(|_| async {
            let mut made = 0;
            while start.elapsed() < TURN {
                self.client.tokens(REALM, &GRANT).await;
                made += 1;
            }
            made
        });
        let requests: u64 = join_all(callers).await.iter().sum();
        let (seconds, after) = (start.elapsed().as_secs_f64(), self.cpu_seconds(kafka));
        self.requests += requests;
        let [keycloak_micros, dispatcher_micros, kafka_micros] =
            [0, 1, 2].map(|i| (after[i] - before[i]) * 1e6 / requests as f64);
        Turn { per_second: requests as f64 / seconds, keycloak_micros, dispatcher_micros, kafka_micros }
    }

    /// Of the JVM, which `kc.sh` starts or becomes, of the dispatcher and of the broker.
    fn cpu_seconds(&mut self, kafka: u32) -> [f64; 3] {
        let script = self.keycloak.process().id();
        let children = fs::read_to_string(format!("/proc/{script}/task/{script}/children")).expect("Keycloak runs");
        let jvm = children.trim().parse().unwrap_or(script);
        let dispatcher = self.dispatcher.as_mut().map(|dispatcher| dispatcher.process().id());
        [Some(jvm), dispatcher, Some(kafka)].map(|process| process.map_or(0.0, cpu_seconds))
    }

    /// Its throughput against the other's, round by round.
    fn percent_against(&self, other: &Self) -> impl Iterator<Item = f64> {
        self.turns.iter().zip(&other.turns).map(|(own, other)| (own.per_second / other.per_second - 1.0) * 100.0)
    }
}

fn figures(values: impl Iterator<Item = f64>) -> Figures {
    let mut figures = Figures::default();
    values.for_each(|value| figures.add(value));
    figures
}
