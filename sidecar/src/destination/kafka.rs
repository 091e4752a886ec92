//! Kafka, through librdkafka's idempotent producer.

mod bearer;
pub(crate) mod failures;
pub(crate) mod listener;
mod producer;
mod reports;
pub(crate) mod settings;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use auditwire_crds as crds;
use foldhash::{HashMap, HashMapExt};
use parking_lot::Mutex;
use rdkafka::ClientConfig;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _};
use tokio::task::spawn_blocking;

use self::producer::Producer;
use self::settings::Access;
use super::{Connection, Destination, Failure, Limits, Message, Outcome, Preview};
use crate::config::Credentials;
use crate::format::{NameRules, NameTemplate, Transport};
use crate::host::{Host, Millis, Os};

const MAX_TOPIC_BYTES: usize = 249;
const FIRST_BATCH_BYTES: usize = 1_000_000;
/// How long a thread may go on waiting for metadata after the channel has lost interest.
const METADATA_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Kafka(Arc<Shared>);

struct Shared {
    config: ClientConfig,
    access: Access,
    topic: NameTemplate,
    /// Brokers apply a topic's size limit to whole record batches. This shrinks until they fit it.
    batch_bytes: AtomicUsize,
    /// What to probe if the topic is a template. To name none is to ask about all of the cluster's topics.
    last_topic: Mutex<Option<String>>,
}

impl Kafka {
    pub fn new(spec: &crds::Kafka, credentials: &Credentials) -> Result<Self, String> {
        let access = Access::new(spec, credentials)?;
        let batch_size = spec.properties.as_ref().and_then(|properties| properties.batch_size);
        Ok(Self(Arc::new(Shared {
            config: access.producer(spec),
            access,
            topic: NameTemplate::new(&spec.topic, NameRules::at_most(MAX_TOPIC_BYTES)),
            batch_bytes: AtomicUsize::new(batch_size.map_or(FIRST_BATCH_BYTES, |bytes| bytes.get() as usize)),
            last_topic: Mutex::default(),
        })))
    }
}

#[async_trait]
impl Destination for Kafka {
    /// librdkafka sends to all partitions at once, and to each only after its last answer. Further workers for one
    /// topic would queue behind each other, which makes requests smaller and keeps its threads polling.
    fn limits(&self) -> Limits {
        match self.0.topic.fixed() {
            Some(_) => Limits { workers: 1, events: 2000, bytes: 1 << 20, may_skip: false },
            None => Limits::default(),
        }
    }

    fn targets(&self) -> Option<NameTemplate> {
        Some(self.0.topic.clone())
    }

    async fn connect(&self) -> Result<Arc<dyn Connection>, Failure> {
        let shared = Arc::clone(&self.0);
        // Loading the system's certificates would hold up every channel.
        let connection = spawn_blocking(|| KafkaConnection::open(shared)).await;
        let connection = connection.map_err(|_| Failure::unavailable("the Kafka client did not start"))??;
        connection.probe().await?;
        Ok(Arc::new(connection))
    }

    fn preview(&self, message: &Message) -> Result<Preview, Failure> {
        let envelope = message.envelope(Transport::Kafka);
        let preview = Preview::new(message).with_headers(&envelope).at("topic", self.0.topic.render(&message.event));
        Ok(envelope.key.into_iter().fold(preview, |preview, key| preview.at("key", key)))
    }
}

struct KafkaConnection {
    shared: Arc<Shared>,
    producer: Arc<Producer>,
    batch_bytes: usize,
}

/// A message on its way, with the error that ended it.
struct Record<'a> {
    message: &'a Message<'a>,
    topic: Cow<'a, str>,
    /// The position of the batch's first record with this topic and key.
    first_of_key: usize,
    error: Option<Code>,
}

impl KafkaConnection {
    fn open(shared: Arc<Shared>) -> Result<Self, Failure> {
        let batch_bytes = shared.batch_bytes.load(Ordering::Relaxed);
        let mut config = shared.config.clone();
        config.set("batch.size", batch_bytes.to_string());
        let producer = Producer::start(&config, shared.access.listener()).map_err(failures::of_setup)?;
        Ok(Self { shared, producer: Arc::new(producer), batch_bytes })
    }

    fn records<'a>(&'a self, batch: &'a [Message]) -> Vec<Record<'a>> {
        let mut firsts = HashMap::with_capacity(batch.len());
        let record = |(position, message): (usize, &'a Message)| {
            let topic = self.shared.topic.render(&message.event);
            let first_of_key = *firsts.entry((topic.clone(), message.event.key)).or_insert(position);
            Record { message, topic, first_of_key, error: None }
        };
        batch.iter().enumerate().map(record).collect()
    }

    /// Sends the records at `positions`, and waits for the brokers' word on each.
    async fn produce(&self, records: &mut [Record<'_>], positions: &[usize]) -> Outcome {
        if positions.is_empty() {
            return Ok(());
        }
        let (reports, now) = (&self.producer.context().reports, Os.now());
        let mut expected = reports.expect(records.len(), positions.len());
        // Once a record is turned away, queueing the rest of its key would let them overtake it.
        let mut stopped_keys = HashMap::new();
        for &position in positions {
            let (record, ticket) = (&records[position], expected.ticket(position));
            let earlier_error = records[record.first_of_key].error.or(stopped_keys.get(&record.first_of_key).copied());
            if let Some(error) = earlier_error.or_else(|| self.enqueue(record, ticket, now).err()) {
                stopped_keys.insert(record.first_of_key, error);
                reports.add(ticket, Some(error));
            }
        }
        let reported = async {
            tokio::select! {
                () = expected.complete() => {}
                () = self.producer.stopped() => {}
            }
        };
        self.producer.attend(reported).await?;
        let errors = expected.errors();
        positions.iter().for_each(|&position| records[position].error = errors[position]);
        Ok(())
    }

    fn enqueue(&self, record: &Record, ticket: usize, now: Millis) -> Result<(), Code> {
        let (envelope, payload) = (record.message.envelope(Transport::Kafka), record.message.payload);
        let mut record = BaseRecord::with_opaque_to(&record.topic, ticket).timestamp(now);
        record.key = envelope.key.as_deref();
        record.headers = (!envelope.headers.is_empty()).then(|| {
            let headers = envelope.headers.iter().map(|(key, value)| Header { key, value: Some(&**value) });
            headers.fold(OwnedHeaders::new_with_capacity(envelope.headers.len()), OwnedHeaders::insert)
        });
        let queued = self.producer.send(record.payload(payload));
        queued.map_err(|(error, _)| error.rdkafka_error_code().unwrap_or(Code::Fail))
    }

    /// A record above the batch size travels alone, so its refusal says nothing about that size.
    fn shrink_batches_if_refused(&self, records: &[Record]) {
        let shows_excess = |record: &Record| {
            record.error == Some(Code::MessageSizeTooLarge) && record.message.payload.len() < self.batch_bytes
        };
        if records.iter().any(shows_excess) {
            self.shared.batch_bytes.fetch_min((self.batch_bytes / 4).max(1), Ordering::Relaxed);
        }
    }

    fn classify(&self, error: Code, topic: &str) -> Failure {
        failures::of_record(error, topic, self.shared.topic.fixed().is_none())
    }

    /// The topic's error, if it has one, or `None` if no broker answered in time.
    async fn fetch_topic_error(&self) -> Option<Option<Code>> {
        let (producer, shared) = (Arc::clone(&self.producer), Arc::clone(&self.shared));
        let fetch = spawn_blocking(move || {
            let topic = shared.topic.fixed();
            let last_topic = shared.last_topic.lock().clone();
            let metadata = producer.client().fetch_metadata(topic.or(last_topic.as_deref()), METADATA_TIMEOUT).ok()?;
            Some(topic.and(metadata.topics().first()).and_then(|topic| topic.error()).map(Code::from))
        });
        fetch.await.ok().flatten()
    }
}

#[async_trait]
impl Connection for KafkaConnection {
    /// A broker checks sequence numbers only once it holds a record of this producer in the partition.
    /// Until then it stores a later request after failing an earlier one, as happens on a new topic or
    /// a new leader. So each key's first record is acknowledged before the rest of that key is sent.
    async fn send(&self, batch: &[Message]) -> Result<Vec<Outcome>, Failure> {
        let mut records = self.records(batch);
        let (firsts, rest): (Vec<_>, Vec<_>) =
            (0..records.len()).partition(|&position| records[position].first_of_key == position);
        self.produce(&mut records, &firsts).await?;
        self.produce(&mut records, &rest).await?;

        self.shrink_batches_if_refused(&records);
        if let Some(Record { topic: Cow::Owned(topic), error: None, .. }) = records.last() {
            *self.shared.last_topic.lock() = Some(topic.clone());
        }
        let outcome = |record: &Record| record.error.map_or(Ok(()), |error| Err(self.classify(error, &record.topic)));
        Ok(records.iter().map(outcome).collect())
    }

    async fn probe(&self) -> Outcome {
        // The channel's time-out ends this loop.
        loop {
            match self.producer.attend(self.fetch_topic_error()).await? {
                None => tokio::time::sleep(METADATA_TIMEOUT / 20).await,
                // A topic that is being created has no leader yet.
                Some(None | Some(Code::LeaderNotAvailable)) => return Ok(()),
                Some(Some(error)) => return Err(self.classify(error, self.shared.topic.fixed().unwrap_or_default())),
            }
        }
    }

    fn is_open(&self) -> bool {
        !self.producer.has_stopped() && !self.producer.context().is_faulty()
    }
}
