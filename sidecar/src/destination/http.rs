//! HTTP endpoints, one event or many in each POST.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use auditwire_crds::{self as crds, HttpBody};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{StatusCode, Url};

use super::{Connection, Destination, Failure, Limits, Message, Outcome, tls};
use crate::config::Credentials;

/// Reading a short answer to its end lets the connection be used again.
const MAX_RESPONSE_BYTES: usize = 64 << 10;
const RESPONSE_BODY_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    url: Url,
    /// Host and port alone, for messages: a webhook's path is often its secret.
    host: String,
    body: HttpBody,
    authorization: Authorization,
}

#[derive(Clone)]
enum Authorization {
    None,
    Bearer(String),
    Basic(String, String),
}

impl Http {
    pub fn new(spec: &crds::Http, credentials: &Credentials) -> Result<Self, String> {
        let url = Url::parse(credentials.get("url").unwrap_or(&spec.url))
            .map_err(|error| format!("the url is not valid: {error}"))?;
        let host = match (url.scheme(), url.host_str(), url.port_or_known_default()) {
            ("http", ..) if spec.tls.is_some() => return Err("tls is set, so the url must start with https://".into()),
            ("http" | "https", Some(host), Some(port)) => format!("{host}:{port}"),
            _ => return Err("the url must start with http:// or https://".into()),
        };
        let authorization = match credentials.get("token") {
            Some(token) if HeaderValue::from_str(token).is_err() => {
                return Err("the Secret's token must be one line of text".into());
            }
            Some(token) => Authorization::Bearer(token.to_owned()),
            None => match credentials.login().map_err(|problem| format!("{problem}, or the key token"))? {
                Some((username, password)) => Authorization::Basic(username.to_owned(), password.to_owned()),
                None => Authorization::None,
            },
        };
        let client = tls::http_client(&credentials.certificates)
            // Plain HTTP needs no roots, and must work on a machine that has none.
            .map(|client| if url.scheme() == "http" { client.tls_certs_only([]) } else { client })
            .and_then(reqwest::ClientBuilder::build)
            .map_err(|error| format!("cannot set up TLS: {}", root_cause(&error)))?;
        Ok(Self { client, url, host, body: spec.body, authorization })
    }

    fn request(&self, batch: &[Message]) -> reqwest::RequestBuilder {
        let payloads = batch.iter().map(|message| message.payload).collect::<Vec<_>>();
        let (content_type, body) = match self.body {
            HttpBody::Single => ("application/json", payloads.concat()),
            HttpBody::Ndjson => ("application/x-ndjson", [&payloads.join(&b'\n')[..], b"\n"].concat()),
            HttpBody::JsonArray => ("application/json", [b"[", &payloads.join(&b',')[..], b"]"].concat()),
        };
        let mut request = self.client.post(self.url.clone()).header(CONTENT_TYPE, content_type).body(body);
        if let (HttpBody::Single, [message]) = (self.body, batch) {
            let id = percent_encoding::utf8_percent_encode(message.event.id, percent_encoding::CONTROLS);
            request = request.header("Idempotency-Key", id.to_string());
        }
        match &self.authorization {
            Authorization::None => request,
            Authorization::Bearer(token) => request.bearer_auth(token),
            Authorization::Basic(username, password) => request.basic_auth(username, Some(password)),
        }
    }

    fn classify_status(&self, status: StatusCode) -> Failure {
        let answered = format!("{} answered {status}", self.host);
        match status.as_u16() {
            400 | 413 | 422 => Failure::rejected(answered),
            401 | 403 | 407 => Failure::unauthorized(format!("{answered}: check the credentials in auth.secretRef")),
            404 | 405 | 410 => Failure::missing_target(false, format!("{answered}: check the url")),
            408 | 409 | 423 | 425 | 429 | 500.. => Failure::unavailable(answered),
            300..400 => {
                Failure::misconfigured(format!("{answered}: redirects are not followed, so set url to their target"))
            }
            _ => Failure::misconfigured(format!("{answered}: check the url and body")),
        }
    }

    fn classify_error(&self, error: reqwest::Error) -> Failure {
        let error = error.without_url();
        tls::failure(&self.host, &error)
            .unwrap_or_else(|| Failure::unavailable(format!("cannot reach {}: {}", self.host, root_cause(&error))))
    }
}

fn root_cause(error: &reqwest::Error) -> String {
    tls::causes(error).last().map(ToString::to_string).unwrap_or_default()
}

#[async_trait]
impl Destination for Http {
    fn limits(&self) -> Limits {
        Limits { events: if self.body == HttpBody::Single { 1 } else { 500 }, ..Limits::default() }
    }

    async fn connect(&self) -> Result<Arc<dyn Connection>, Failure> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Connection for Http {
    async fn send(&self, batch: &[Message]) -> Result<Vec<Outcome>, Failure> {
        let mut response = self.request(batch).send().await.map_err(|error| self.classify_error(error))?;
        let status = response.status();
        // The status is the answer. A body that never ends must not turn it into a time-out.
        let _ = tokio::time::timeout(RESPONSE_BODY_TIMEOUT, async {
            let mut bytes = 0;
            while let (true, Ok(Some(chunk))) = (bytes < MAX_RESPONSE_BYTES, response.chunk().await) {
                bytes += chunk.len();
            }
        })
        .await;
        if status.is_success() { Ok(vec![Ok(()); batch.len()]) } else { Err(self.classify_status(status)) }
    }
}
