//! Asks a running dispatcher.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::server::Address;

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(id = "client")]
pub struct Args {
    /// The dispatcher's address: HOST:PORT or unix:PATH
    #[arg(long, env = "AUDITWIRE_LISTEN", value_name = "ADDR", default_value = Address::DEFAULT)]
    to: Address,
    /// A file with the dispatcher's bearer token
    #[arg(long, env = "AUDITWIRE_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

pub fn read_token(file: Option<&Path>) -> anyhow::Result<Option<String>> {
    let Some(file) = file else { return Ok(None) };
    let bytes = std::fs::read(file).with_context(|| file.display().to_string())?;
    let token = encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned();
    ensure!(
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "{} must hold one token of printable ASCII",
        file.display()
    );
    Ok(Some(token))
}

impl Args {
    /// A GET, or with a body a POST.
    pub async fn ask<T: DeserializeOwned>(&self, path: &str, body: Option<&impl Serialize>) -> anyhow::Result<T> {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT);
        let (client, url) = match &self.to {
            Address::Tcp(address) => (client.build()?, format!("http://{address}{path}")),
            Address::Unix(socket) => (client.unix_socket(socket.clone()).build()?, format!("http://localhost{path}")),
        };
        let mut request = body.map_or_else(|| client.get(&url), |body| client.post(&url).json(body));
        if let Some(token) = read_token(self.token_file.as_deref())? {
            request = request.bearer_auth(token);
        }
        let Ok(response) = request.send().await else {
            bail!("no dispatcher answers at {}: start one, or pass --to", self.to)
        };
        let status = response.status();
        if !status.is_success() {
            let answer: serde_json::Value = response.json().await.unwrap_or_default();
            bail!("{}", super::table::printable(answer["error"].as_str().unwrap_or(status.as_str())));
        }
        response.json().await.with_context(|| format!("{} is not a dispatcher", self.to))
    }
}
