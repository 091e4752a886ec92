//! The life and end of a librdkafka producer, and the thread that hears from it.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::{BaseProducer, Producer as _};

use super::listener::Listener;
use crate::destination::Failure;

const LAST_REPORTS_GRACE: Duration = Duration::from_millis(250);
/// A poll cannot be cut short, so this is how long a producer may outlive its use.
const BUSY_POLL: Duration = Duration::from_millis(100);
const IDLE_PAUSE: Duration = Duration::from_secs(2);

pub struct Producer {
    client: Arc<BaseProducer<Listener>>,
    /// Whoever waits for the brokers holds a clone.
    waiting: Arc<()>,
    /// Dropped after `client`, so that the poller ends it: that waits for threads which may be waiting for DNS.
    poller: SyncSender<()>,
}

impl Producer {
    pub fn start(config: &ClientConfig, listener: Listener) -> KafkaResult<Self> {
        let (client, waiting) = (Arc::new(config.create_with_context(listener)?), Arc::default());
        let (poller, calls) = mpsc::sync_channel(1);
        let (polled, waiters) = (Arc::clone(&client), Arc::clone(&waiting));
        let thread = std::thread::Builder::new().name("kafka".into()).spawn(move || poll(&polled, &waiters, &calls));
        thread.map_err(|error| KafkaError::ClientCreation(error.to_string()))?;
        Ok(Self { client, waiting, poller })
    }

    /// Waits for work that needs the brokers, unless they turn out to be out of reach.
    pub async fn attend<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let _waiting = Arc::clone(&self.waiting);
        let _ = self.poller.try_send(());
        self.context().unless_faulty(work).await
    }

    pub fn has_stopped(&self) -> bool {
        self.client().fatal_error().is_some()
    }

    /// Ends a moment after a fatal error. Some records are never reported after one.
    pub async fn stopped(&self) {
        while !self.has_stopped() {
            tokio::time::sleep(LAST_REPORTS_GRACE).await;
        }
        tokio::time::sleep(LAST_REPORTS_GRACE).await;
    }
}

fn poll(client: &BaseProducer<Listener>, waiting: &Arc<()>, calls: &Receiver<()>) {
    let is_busy = || Arc::strong_count(waiting) > 2;
    let mut was_called = true;
    loop {
        client.poll(if was_called || is_busy() { BUSY_POLL } else { Duration::ZERO });
        match calls.recv_timeout(if is_busy() { Duration::ZERO } else { IDLE_PAUSE }) {
            Err(RecvTimeoutError::Disconnected) => return,
            outcome => was_called = outcome.is_ok(),
        }
    }
}

impl Deref for Producer {
    type Target = BaseProducer<Listener>;

    fn deref(&self) -> &Self::Target {
        &self.client
    }
}
