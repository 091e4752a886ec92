//! The life and end of a librdkafka producer.

use std::ops::Deref;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaResult;
use rdkafka::producer::{Producer as _, ThreadedProducer};
use tokio::runtime::Handle;

use super::listener::Listener;

const LAST_REPORTS_GRACE: Duration = Duration::from_millis(250);

/// Ending a producer waits for its threads, which may be waiting for DNS. Done in place, that would
/// hold up intake and every other channel at each failed attempt to connect.
pub struct Producer {
    /// `None` only while it is dropped.
    inner: Option<ThreadedProducer<Listener>>,
    runtime: Handle,
}

impl Producer {
    pub fn start(config: &ClientConfig, listener: Listener) -> KafkaResult<Self> {
        Ok(Self { inner: Some(config.create_with_context(listener)?), runtime: Handle::current() })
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

impl Deref for Producer {
    type Target = ThreadedProducer<Listener>;

    #[expect(clippy::expect_used, reason = "no input can make it fail")]
    fn deref(&self) -> &Self::Target {
        self.inner.as_ref().expect("it is taken only on drop")
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        let inner = self.inner.take();
        self.runtime.spawn_blocking(|| drop(inner));
    }
}
