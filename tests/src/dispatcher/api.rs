//! A client of the dispatcher's HTTP API.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::events::{self, Event};
use crate::{http, wait};

#[derive(Clone)]
pub struct Api {
    address: SocketAddr,
    client: reqwest::Client,
}

/// The documented fields of a channel's status. It does not share the product's type, so that a
/// renamed field fails a test.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelStatus {
    pub name: String,
    pub state: String,
    pub reason: String,
    pub message: String,
    pub delivered: u64,
    pub pending: u64,
    pub dead_letters: u64,
    pub shed: u64,
}

impl Api {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, client: http::client() }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sends events in one request, which must be acknowledged.
    pub async fn send(&self, events: &[Event]) {
        self.post(events::ndjson(events)).await.expect("the events are accepted");
    }

    /// Posts NDJSON. Success is the dispatcher's promise that the events are on disk.
    pub async fn post(&self, ndjson: impl Into<reqwest::Body>) -> Result<()> {
        let request = self.client.post(self.url("/v1/events")).body(ndjson);
        let response = request.header("content-type", "application/x-ndjson").send().await?;
        let (status, body) = (response.status(), response.text().await.unwrap_or_default());
        ensure!(status.is_success(), "{status}: {body}");
        Ok(())
    }

    /// All of `GET /v1/status`.
    pub async fn status(&self) -> Value {
        self.try_status().await.expect("the dispatcher reports its status")
    }

    pub async fn try_status(&self) -> Result<Value> {
        let response = self.client.get(self.url("/v1/status")).send().await?;
        Ok(response.error_for_status()?.json().await?)
    }

    pub async fn channel(&self, name: &str) -> ChannelStatus {
        self.try_channel(name).await.expect("the channel has a status")
    }

    /// Waits until the channel's status satisfies `holds`. A time-out shows the last status.
    pub async fn wait_for(&self, name: &str, what: &str, holds: impl Fn(&ChannelStatus) -> bool) -> ChannelStatus {
        wait::for_ok(&format!("channel {name} {what}"), async || {
            let status = self.try_channel(name).await?;
            ensure!(holds(&status), "{status:?}");
            Ok(status)
        })
        .await
    }

    pub async fn wait_for_state(&self, name: &str, state: &str) -> ChannelStatus {
        self.wait_for(name, &format!("to be {state}"), |status| status.state == state).await
    }

    async fn try_channel(&self, name: &str) -> Result<ChannelStatus> {
        let status = self.try_status().await?;
        let mut channels = status["channels"].as_array().into_iter().flatten();
        let channel = channels.find(|channel| channel["name"] == name);
        let channel = channel.with_context(|| format!("no channel {name} in {status}"))?;
        Ok(ChannelStatus::deserialize(channel)?)
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}
