//! Hears from librdkafka, on its polling thread.

use parking_lot::Mutex;
use rdkafka::client::OAuthToken;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientContext, Message};
use tokio::sync::watch;

use super::bearer::Bearer;
use super::failures;
use super::reports::Reports;
use crate::destination::Failure;

pub struct Listener {
    brokers: String,
    bearer: Option<Bearer>,
    /// Trouble with the brokers never fails a record: it would only wait. So it is reported here.
    fault: watch::Sender<Option<Failure>>,
    last_error: Mutex<String>,
    pub(super) reports: Reports,
}

impl Listener {
    pub fn new(brokers: &str, bearer: Option<Bearer>) -> Self {
        let (fault, last_error, reports) = Default::default();
        Self { brokers: brokers.to_owned(), bearer, fault, last_error, reports }
    }

    /// The first fault is the cause of any others.
    fn fail(&self, failure: Failure) {
        self.fault.send_if_modified(|fault| fault.is_none() && fault.replace(failure).is_none());
    }

    pub fn is_faulty(&self) -> bool {
        self.fault.borrow().is_some()
    }

    pub async fn unless_faulty<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let mut faults = self.fault.subscribe();
        let fault = async { faults.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()) };
        tokio::select! {
            biased;
            done = work => Ok(done),
            Some(failure) = fault => Err(failure),
        }
    }
}

impl ClientContext for Listener {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    fn generate_oauth_token(&self, _: Option<&str>) -> Result<OAuthToken, Box<dyn std::error::Error>> {
        let token = self.bearer.as_ref().ok_or("auth.oauth is not set")?.token();
        token.map_err(|failure| {
            self.fail(failure);
            "there is no token".into()
        })
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code().unwrap_or(Code::Fail);
        if let Some(bearer) = self.bearer.as_ref().filter(|_| code == Code::Authentication && !self.is_faulty()) {
            return self.fail(bearer.refused(reason));
        }
        let failure = match failures::of_connection(code, reason) {
            Some(failure) => failure,
            None if code == Code::AllBrokersDown => {
                Failure::unavailable(format!("cannot reach Kafka at {}: {}", self.brokers, self.last_error.lock()))
            }
            None => return reason.clone_into(&mut self.last_error.lock()),
        };
        self.fail(failure);
    }
}

impl ProducerContext for Listener {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult, ticket: usize) {
        let error = match result {
            // With no offset, librdkafka has only inferred this success from that of a later request.
            // On a partition that is new to the producer, the inference is wrong and the record lost.
            Ok(record) => (record.offset() < 0).then_some(Code::NoOffset),
            Err((error, _)) => Some(error.rdkafka_error_code().unwrap_or(Code::Fail)),
        };
        self.reports.add(ticket, error);
    }
}
