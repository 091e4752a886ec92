use std::net::SocketAddr;

use auditwire_tests::cluster::Namespace;
use auditwire_tests::{http, wait};
use serde_json::Value;

pub const OPERATOR_HOST: &str = "auditwire-operator.auditwire.svc";
/// For `kubectl create token`.
pub const AUDIENCE: &str = "--audience=auditwire.dev/reports";

/// Sends reports as a sidecar does.
pub struct Reporter {
    client: reqwest::Client,
    url: String,
}

impl Reporter {
    pub async fn new(namespace: &Namespace, operator: SocketAddr) -> Self {
        let authorities =
            reqwest::Certificate::from_pem_bundle(namespace.config_file("ca.crt").await.as_bytes()).unwrap();
        let client = http::builder().tls_certs_only(authorities).resolve(OPERATOR_HOST, operator).build().unwrap();
        Self { client, url: format!("https://{OPERATOR_HOST}:{}/v1/reports", operator.port()) }
    }

    /// The status code, once the Service works and there is a leader.
    pub async fn send(&self, token: &str, report: &Value) -> u16 {
        wait::for_ok("an answer", async || {
            let response = self.client.post(&self.url).bearer_auth(token.trim()).json(report).send().await?;
            anyhow::ensure!(response.status() != 503, "{}", response.text().await?);
            Ok(response.status().as_u16())
        })
        .await
    }
}
