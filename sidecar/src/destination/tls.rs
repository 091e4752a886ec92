//! Certificates for the clients that use rustls.

use std::error::Error;

use crate::config::Certificates;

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

/// The TLS error behind a failure, if that is what it was.
pub fn handshake_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    causes(error).find_map(|cause| cause.downcast_ref())
}
