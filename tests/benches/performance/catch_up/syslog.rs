//! rsyslog over TCP. All that either sender learns is that it has read everything, when it closes.

use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::time::Duration;

use auditwire_tests::rsyslog::{Listener, Rsyslog};
use serde_json::{Value, json};

use super::{Server, encode, send, timed, wait_for_occurrences};
use crate::http;
use crate::workload::{Facts, Line};

/// Each run has a receiver of its own.
pub struct Receiver(Option<Rsyslog>);

impl Server for Receiver {
    const BARE_CLIENT: &str = "one connection, closed at the end";
    const EVENTS: usize = 300_000;

    async fn start() -> Self {
        Self(None)
    }

    async fn create(&mut self, _: &str) -> Value {
        let rsyslog = self.0.insert(Rsyslog::local(Listener::Plain, None).await);
        json!({"syslog": {"address": rsyslog.address()}})
    }

    async fn load(&self, _: &str, lines: &[Line]) -> Duration {
        let chunks = encode(lines, message);
        let mut connection = BufReader::new(http::connect(self.0.as_ref().expect("it was created").address()));
        timed(|| {
            chunks.iter().for_each(|chunk| send(&mut connection, chunk));
            connection.get_ref().shutdown(Shutdown::Write).expect("the connection is open");
            connection.read_to_end(&mut Vec::new()).expect("rsyslog closes in good order");
        })
    }

    async fn finish(&mut self, _: &str, expected: usize) -> usize {
        let rsyslog = self.0.take().expect("it was created");
        wait_for_occurrences(&rsyslog.file(), r#""message_id""#, expected).await
    }
}

fn message(line: &Line) -> String {
    let (id, payload, Facts { kind, event_type, realm, client, .. }) = (&line.id, line.payload(), &*line.facts);
    let time = line.facts.time;
    let data =
        format!(r#"id="{id}" kind="{kind}" type="{event_type}" realm="{realm}" client="{client}" risk="Normal""#);
    let message = format!("<86>1 {time:.3} keycloak-0 keycloak - {event_type} [audit@32473 {data}] {payload}");
    format!("{} {message}", message.len())
}
