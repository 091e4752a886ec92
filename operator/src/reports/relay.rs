//! Passes a report on to the leader as it came, token included, so replicas need not trust each other.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::Context;
use hyper::StatusCode;
use hyper::header::HeaderValue;
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::https::{self, Answer, Refusal, Request};
use crate::names;

/// Ends the loop of two replicas that each take the other for the leader.
const RELAYED: &str = "auditwire-relayed";
const MAX_ANSWER_BYTES: usize = 16 << 10;

pub async fn to_leader(mut request: Request, leader: Option<IpAddr>, host: &str, tls: Arc<ClientConfig>) -> Answer {
    let was_relayed = request.headers_mut().insert(RELAYED, HeaderValue::from_static("1")).is_some();
    let exchange = async {
        let leader = leader.filter(|_| !was_relayed).context("an election is under way")?;
        let stream = TcpStream::connect((leader, names::REPORT_PORT)).await?;
        stream.set_nodelay(true)?;
        let stream = TlsConnector::from(tls).connect(host.to_owned().try_into()?, stream).await?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        // It ends when the sender and the response are dropped.
        tokio::spawn(connection);
        anyhow::Ok(sender.send_request(request).await?)
    };
    let response = exchange.await.map_err(|error| {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, format!("cannot reach the leading operator: {error:#}"))
    })?;
    let status = response.status();
    let body: Value = https::read_json(response.into_body(), MAX_ANSWER_BYTES).await?;
    if status.is_success() { Ok(body) } else { Err(Refusal::new(status, body["error"].as_str().unwrap_or_default())) }
}
