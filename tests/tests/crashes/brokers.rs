//! A Kafka and a RabbitMQ that suffer each fault together.

use auditwire_tests::config::{channel, secret, secret_ref};
use auditwire_tests::kafka::{Kafka, Position};
use auditwire_tests::ledger;
use auditwire_tests::rabbitmq::{self, RabbitMq};
use serde_json::{Value, json};

pub const CHANNELS: [&str; 2] = ["kafka", "rabbitmq"];

const TARGET: &str = "events";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None,
    /// SIGSTOP: connections stay open and take bytes, and nothing is acknowledged.
    Paused,
    /// SIGTERM.
    Stopped,
    /// SIGKILL.
    Killed,
}

pub struct Brokers {
    kafka: Kafka,
    kafka_position: Position,
    rabbitmq: RabbitMq,
}

impl Brokers {
    pub async fn start() -> Self {
        let (kafka, rabbitmq) = tokio::join!(Kafka::local(), RabbitMq::local());
        kafka.create_topic(TARGET).await;
        // Only a quorum queue has synced what it confirms.
        rabbitmq.create_queue_with(TARGET, "amq.topic", "#", &[("x-queue-type", "quorum")]).await;
        Self { kafka, kafka_position: Position::default(), rabbitmq }
    }

    /// A channel to each broker.
    pub fn resources(&self) -> [Value; 3] {
        let delivery = json!({"timeout": "2m", "retry": {"interval": "100ms", "maxInterval": "500ms"}});
        let kafka = json!({"kafka": {"brokers": [self.kafka.bootstrap()], "topic": TARGET}});
        let rabbitmq = json!({"rabbitmq": {"url": self.rabbitmq.url(), "auth": secret_ref("login")}});
        [
            channel(CHANNELS[0], json!({"destination": kafka, "delivery": delivery})),
            channel(CHANNELS[1], json!({"destination": rabbitmq, "delivery": delivery})),
            secret("login", &[("username", rabbitmq::USER), ("password", rabbitmq::PASSWORD)]),
        ]
    }

    pub async fn inflict(&mut self, fault: Fault) {
        let processes = [self.kafka.process(), self.rabbitmq.process()];
        futures::future::join_all(processes.map(async |process| match fault {
            Fault::None => {}
            Fault::Paused => process.pause(),
            Fault::Stopped => _ = process.terminate().await,
            Fault::Killed => process.kill(),
        }))
        .await;
    }

    pub async fn heal(&mut self, fault: Fault) {
        match fault {
            Fault::None => {}
            Fault::Paused => {
                self.kafka.process().resume();
                self.rabbitmq.process().resume();
            }
            Fault::Stopped | Fault::Killed => _ = tokio::join!(self.kafka.start(), self.rabbitmq.start()),
        }
    }

    /// The ids that have arrived since the last call, for each of [`CHANNELS`].
    pub async fn new_arrivals(&mut self) -> [Vec<String>; 2] {
        let kafka = self.kafka.read(TARGET, &mut self.kafka_position, |record| ledger::id(&record.event));
        let rabbitmq = self.rabbitmq.take(TARGET, |message| ledger::id(&message.event));
        tokio::join!(kafka, rabbitmq).into()
    }
}
