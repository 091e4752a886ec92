//! Creates and reads topics, sharing no code with the dispatcher.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::Value;
use tokio::task::spawn_blocking;

use super::Kafka;
use crate::wait::{self, PATIENCE};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const PARTITIONS: i32 = 6;

#[derive(Clone, Debug)]
pub struct Record {
    pub partition: i32,
    pub key: String,
    pub headers: BTreeMap<String, String>,
    pub event: Value,
}

impl Kafka {
    pub async fn create_topic(&self, name: &str) {
        self.create_topic_with(name, &[]).await;
    }

    /// Creates a topic with settings such as `max.message.bytes`, and waits until it is served.
    pub async fn create_topic_with(&self, name: &str, settings: &[(&str, &str)]) {
        let mut topic = NewTopic::new(name, PARTITIONS, TopicReplication::Fixed(1));
        topic.config = settings.to_vec();
        let admin: AdminClient<DefaultClientContext> = self.client_settings().create().expect("an admin client");
        let options = AdminOptions::new().request_timeout(Some(PATIENCE));
        for outcome in admin.create_topics([&topic], &options).await.expect("Kafka answers") {
            outcome.expect("the topic is created");
        }
        self.count(name).await;
    }

    /// How many records the topic holds.
    pub async fn count(&self, topic: &str) -> u64 {
        self.end_offsets(topic).await.iter().sum::<i64>().unsigned_abs()
    }

    /// Every event that the topic holds now, each partition's in order.
    pub async fn events(&self, topic: &str) -> Vec<Value> {
        self.read(topic, |record| record.event).await
    }

    pub async fn records(&self, topic: &str) -> Vec<Record> {
        self.read(topic, |record| record).await
    }

    /// Reads the whole topic, keeping only what `keep` makes of each record.
    pub async fn read<T: Send + 'static>(&self, topic: &str, keep: fn(Record) -> T) -> Vec<T> {
        let ends = self.end_offsets(topic).await;
        let (consumer, topic) = (self.consumer(), topic.to_owned());
        spawn_blocking(move || read_up_to(&consumer, &topic, &ends, keep)).await.expect("the topic is read")
    }

    pub(super) async fn is_serving(&self) -> bool {
        if tokio::net::TcpStream::connect(self.bootstrap()).await.is_err() {
            return false;
        }
        let consumer = self.consumer();
        let metadata = spawn_blocking(move || consumer.fetch_metadata(None, REQUEST_TIMEOUT));
        metadata.await.expect("no panic").is_ok_and(|metadata| !metadata.brokers().is_empty())
    }

    async fn end_offsets(&self, topic: &str) -> Vec<i64> {
        wait::for_ok(&format!("the end offsets of {topic}"), async || {
            let (consumer, topic) = (self.consumer(), topic.to_owned());
            spawn_blocking(move || end_offsets(&consumer, &topic)).await?
        })
        .await
    }

    fn consumer(&self) -> BaseConsumer {
        let mut settings = self.client_settings();
        // The library wants a group even for partitions that are assigned by hand.
        settings.set("group.id", "tests").set("enable.auto.commit", "false");
        settings.set("fetch.wait.max.ms", "20").set("fetch.queue.backoff.ms", "10");
        settings.create().expect("a consumer")
    }

    fn client_settings(&self) -> ClientConfig {
        let mut settings = ClientConfig::new();
        settings.set("bootstrap.servers", self.bootstrap()).set_log_level(RDKafkaLogLevel::Emerg);
        settings
    }
}

fn end_offsets(consumer: &BaseConsumer, topic: &str) -> Result<Vec<i64>> {
    let metadata = consumer.fetch_metadata(Some(topic), REQUEST_TIMEOUT)?;
    let partitions: Vec<_> = metadata.topics().iter().flat_map(|topic| topic.partitions()).collect();
    ensure!(!partitions.is_empty(), "there is no such topic");
    (0..partitions.len() as i32).map(|id| Ok(consumer.fetch_watermarks(topic, id, REQUEST_TIMEOUT)?.1)).collect()
}

fn read_up_to<T>(consumer: &BaseConsumer, topic: &str, ends: &[i64], keep: fn(Record) -> T) -> Vec<T> {
    let mut partitions = TopicPartitionList::new();
    for id in 0..ends.len() as i32 {
        partitions.add_partition_offset(topic, id, Offset::Beginning).expect("a valid offset");
    }
    consumer.assign(&partitions).expect("the partitions are assigned");

    let mut unread = ends.iter().filter(|&&end| end > 0).count();
    let mut kept = Vec::new();
    let mut last_progress = Instant::now();
    while unread > 0 {
        assert!(last_progress.elapsed() < PATIENCE, "{topic} stalled after {} records", kept.len());
        let Some(Ok(message)) = consumer.poll(REQUEST_TIMEOUT) else { continue };
        let end = ends[message.partition() as usize];
        if message.offset() < end {
            kept.push(keep(record(&message)));
            unread -= usize::from(message.offset() + 1 == end);
            last_progress = Instant::now();
        }
    }
    kept
}

fn record(message: &BorrowedMessage) -> Record {
    let text = |bytes: Option<&[u8]>| String::from_utf8(bytes.unwrap_or_default().to_vec()).expect("UTF-8");
    let headers = message.headers().into_iter().flat_map(|headers| headers.iter());
    Record {
        partition: message.partition(),
        key: text(message.key()),
        headers: headers.map(|header| (header.key.to_owned(), text(header.value))).collect(),
        event: serde_json::from_slice(message.payload().unwrap_or_default()).expect("the record is JSON"),
    }
}
