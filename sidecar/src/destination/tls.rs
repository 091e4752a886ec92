//! Certificates for the clients that use rustls, and what to say when TLS fails.

use std::error::Error;

use super::Failure;
use crate::config::Certificates;

pub const SERVER_FIX: &str =
    "its certificate must be valid for that host, and its issuer be in ca.crt of the Secret in tls.secretRef";
pub const CLIENT_FIX: &str =
    "it may want another client certificate, as tls.crt and tls.key of the Secret in tls.secretRef";

/// Call once, before any client is built.
pub fn install_cryptography() {
    #[allow(deprecated, reason = "ring is the provider that every TLS library here can share")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// An HTTP client that trusts `ca.crt` alone if there is one, and follows no redirect, since that
/// would hand credentials and events to a host that the user never named.
pub fn http_client(certificates: &Certificates) -> Result<reqwest::ClientBuilder, reqwest::Error> {
    let mut client = reqwest::Client::builder()
        .user_agent(concat!("auditwire/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none());
    if let Some(authority) = &certificates.authority {
        client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(authority.as_bytes())?);
    }
    if let Some((certificate, key)) = &certificates.identity {
        client = client.identity(reqwest::Identity::from_pem(format!("{certificate}\n{key}").as_bytes())?);
    }
    Ok(client)
}

/// The error and its causes, looking inside I/O errors, whose `source` skips what they wrap.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => (*error).source(),
    })
}

/// The failure to report, if TLS is what went wrong with `peer`.
pub fn failure(peer: &str, error: &(dyn Error + 'static)) -> Option<Failure> {
    let cause: &rustls::Error = causes(error).find_map(|cause| cause.downcast_ref())?;
    let fix = match cause {
        rustls::Error::InvalidCertificate(_) => SERVER_FIX,
        rustls::Error::AlertReceived(_) => CLIENT_FIX,
        _ => "check that this port speaks TLS",
    };
    Some(Failure::untrusted(format!("TLS with {peer} failed: {fix} ({cause})")))
}
