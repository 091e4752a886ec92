use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use auditwire_crds::{self as crds, SaslMechanism};
use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};
use tokio::sync::{Notify, watch};

use super::{Connection, Destination, Failure, Limits, Message, Outcome};
use crate::config::Credentials;
use crate::format::NameTemplate;

const METADATA_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Kafka {
    config: ClientConfig,
    shared: Arc<Shared>,
}

struct Shared {
    brokers: String,
    topic: NameTemplate,
    /// Brokers apply a topic's size limit to whole batches. This shrinks until batches fit it.
    batch_bytes: AtomicUsize,
}

impl Kafka {
    pub fn new(spec: &crds::Kafka, credentials: &Credentials) -> Result<Self, String> {
        let brokers = spec.brokers.iter().map(|broker| &**broker).collect::<Vec<_>>().join(",");
        let mut config = ClientConfig::new();
        for (property, value) in [
            ("bootstrap.servers", brokers.as_str()),
            ("client.id", "auditwire"),
            ("acks", "all"),
            ("enable.idempotence", "true"),
            // With these two, no record is stored after an earlier one of its partition has failed.
            ("enable.gapless.guarantee", "true"),
            ("message.timeout.ms", "0"),
            ("partitioner", "murmur2_random"),
            // The broker decides what is too large.
            ("message.max.bytes", "67108864"),
            ("linger.ms", "1"),
            ("topic.metadata.propagation.max.ms", "2000"),
            ("socket.keepalive.enable", "true"),
            ("socket.nagle.disable", "true"),
            ("enable.metrics.push", "false"),
        ] {
            config.set(property, value);
        }
        config.set_log_level(RDKafkaLogLevel::Emerg);
        let protocol = match (spec.auth.is_some(), spec.tls.is_some()) {
            (false, false) => "plaintext",
            (false, true) => "ssl",
            (true, false) => "sasl_plaintext",
            (true, true) => "sasl_ssl",
        };
        config.set("security.protocol", protocol);
        if let Some((auth, (username, password))) = spec.auth.as_ref().zip(credentials.login()?) {
            let mechanism = match auth.mechanism {
                SaslMechanism::Plain => "PLAIN",
                SaslMechanism::ScramSha256 => "SCRAM-SHA-256",
                SaslMechanism::ScramSha512 => "SCRAM-SHA-512",
            };
            config.set("sasl.mechanism", mechanism).set("sasl.username", username).set("sasl.password", password);
        }
        if let Some(authority) = &credentials.certificates.authority {
            config.set("ssl.ca.pem", authority);
        }
        if let Some((certificate, key)) = &credentials.certificates.identity {
            config.set("ssl.certificate.pem", certificate).set("ssl.key.pem", key);
        }
        let topic = NameTemplate::new(&spec.topic, 249);
        Ok(Self { config, shared: Arc::new(Shared { brokers, topic, batch_bytes: AtomicUsize::new(1_000_000) }) })
    }
}

#[async_trait]
impl Destination for Kafka {
    fn limits(&self) -> Limits {
        Limits::default()
    }

    async fn connect(&self) -> Result<Arc<dyn Connection>, Failure> {
        let mut config = self.config.clone();
        config.set("batch.size", self.shared.batch_bytes.load(Ordering::Relaxed).to_string());
        let listener = Listener {
            shared: Arc::clone(&self.shared),
            fault: watch::Sender::new(None),
            last_error: Mutex::default(),
        };
        let producer = config.create_with_context(listener).map_err(|error| match error {
            KafkaError::ClientCreation(cause) => {
                Failure::misconfigured(format!("cannot set up the Kafka client: {cause}"))
            }
            // This kind of error repeats the value, which may be a password.
            _ => Failure::misconfigured("cannot set up the Kafka client: check the Secrets' values"),
        })?;
        let connection = KafkaConnection { producer: Arc::new(producer) };
        connection.probe().await?;
        Ok(Arc::new(connection))
    }
}

/// Hears from librdkafka, on its polling thread.
struct Listener {
    shared: Arc<Shared>,
    /// Trouble with the brokers never fails a record: it would only wait. So it is reported here.
    fault: watch::Sender<Option<Failure>>,
    last_error: Mutex<String>,
}

impl ClientContext for Listener {
    fn error(&self, error: KafkaError, reason: &str) {
        let brokers = &self.shared.brokers;
        let failure = match error.rdkafka_error_code() {
            Some(Code::Authentication) => Failure::unauthorized(format!(
                "Kafka refused the login: check auth.secretRef and auth.mechanism ({reason})"
            )),
            Some(Code::SSL) => Failure::untrusted(format!("TLS with Kafka failed: check tls.secretRef ({reason})")),
            Some(Code::AllBrokersDown) => {
                Failure::unavailable(format!("cannot reach Kafka at {brokers}: {}", self.last_error.lock()))
            }
            _ => return reason.clone_into(&mut self.last_error.lock()),
        };
        self.fault.send_if_modified(|fault| fault.is_none() && fault.replace(failure).is_none());
    }
}

/// The delivery reports of one batch.
struct Reports {
    codes: Mutex<Vec<Option<Code>>>,
    missing: AtomicUsize,
    complete: Notify,
}

impl Reports {
    fn record(&self, index: usize, error: Option<&KafkaError>) {
        if let Some(error) = error {
            self.codes.lock()[index] = Some(error.rdkafka_error_code().unwrap_or(Code::Fail));
        }
        if self.missing.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.complete.notify_one();
        }
    }
}

impl ProducerContext for Listener {
    type DeliveryOpaque = Box<(Arc<Reports>, usize)>;

    fn delivery(&self, result: &DeliveryResult, opaque: Self::DeliveryOpaque) {
        opaque.0.record(opaque.1, result.as_ref().err().map(|(error, _)| error));
    }
}

struct KafkaConnection {
    producer: Arc<ThreadedProducer<Listener>>,
}

impl KafkaConnection {
    async fn unless_faulty<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let mut faults = self.producer.context().fault.subscribe();
        let fault = async { faults.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()) };
        tokio::select! {
            biased;
            done = work => Ok(done),
            Some(failure) = fault => Err(failure),
        }
    }

    fn classify(&self, code: Code, topic: &str) -> Failure {
        let is_templated = self.producer.context().shared.topic.fixed().is_none();
        match code {
            Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => {
                Failure::rejected(format!("the event is too large for topic \"{topic}\": raise its max.message.bytes"))
            }
            Code::InvalidRecord | Code::InvalidTimestamp => {
                Failure::rejected(format!("topic \"{topic}\" refused the event: {code}"))
            }
            Code::UnknownTopic | Code::UnknownTopicOrPartition | Code::InvalidTopic => {
                Failure::missing_target(is_templated, format!("topic \"{topic}\" does not exist: create it"))
            }
            Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed => Failure::unauthorized(format!(
                "not allowed to write to topic \"{topic}\": grant Write and Describe on it"
            )),
            _ => Failure::unavailable(format!("Kafka did not take the event: {code}")),
        }
    }
}

#[async_trait]
impl Connection for KafkaConnection {
    async fn send(&self, batch: &[Message]) -> Result<Vec<Outcome>, Failure> {
        let shared = &self.producer.context().shared;
        let codes = Mutex::new(vec![None; batch.len()]);
        let reports = Arc::new(Reports { codes, missing: AtomicUsize::new(batch.len()), complete: Notify::new() });
        let mut refusal = None;
        for (index, message) in batch.iter().enumerate() {
            // Once one is turned away, queueing the rest would let them overtake it.
            if refusal.is_none() {
                let topic = shared.topic.render(&message.event);
                let record = BaseRecord::with_opaque_to(&topic, Box::new((Arc::clone(&reports), index)));
                refusal = self
                    .producer
                    .send(record.key(message.event.key).payload(message.payload))
                    .err()
                    .map(|(error, _)| error);
            }
            if refusal.is_some() {
                reports.record(index, refusal.as_ref());
            }
        }
        self.unless_faulty(reports.complete.notified()).await?;

        let codes = std::mem::take(&mut *reports.codes.lock());
        if codes.iter().filter(|code| **code == Some(Code::MessageSizeTooLarge)).count() > 1 {
            shared.batch_bytes.store((shared.batch_bytes.load(Ordering::Relaxed) / 4).max(1), Ordering::Relaxed);
        }
        let outcome = |(code, message): (Option<Code>, &Message)| {
            code.map_or(Ok(()), |code| Err(self.classify(code, &shared.topic.render(&message.event))))
        };
        Ok(codes.into_iter().zip(batch).map(outcome).collect())
    }

    async fn probe(&self) -> Outcome {
        let producer = Arc::clone(&self.producer);
        let fetch = tokio::task::spawn_blocking(move || {
            let topic = producer.context().shared.topic.fixed();
            let metadata = producer.client().fetch_metadata(topic, METADATA_TIMEOUT)?;
            Ok::<_, KafkaError>(topic.and(metadata.topics().first()).and_then(|topic| topic.error()).map(Code::from))
        });
        let shared = &self.producer.context().shared;
        match self.unless_faulty(fetch).await? {
            // A topic that is being created has no leader yet.
            Ok(Ok(None | Some(Code::LeaderNotAvailable))) => Ok(()),
            Ok(Ok(Some(code))) => Err(self.classify(code, shared.topic.fixed().unwrap_or_default())),
            _ => Err(Failure::unavailable(format!("Kafka at {} does not answer", shared.brokers))),
        }
    }

    fn is_open(&self) -> bool {
        self.producer.client().fatal_error().is_none() && self.producer.context().fault.borrow().is_none()
    }
}
