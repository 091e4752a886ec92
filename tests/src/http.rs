//! The HTTP client that tests use.

use crate::wait::PATIENCE;

/// A client that ignores proxy settings: every server under test is local.
pub fn client() -> reqwest::Client {
    builder().tls_certs_only([]).build().expect("an HTTP client")
}

/// For a client with other settings.
pub fn builder() -> reqwest::ClientBuilder {
    crate::certificates::install_crypto();
    reqwest::Client::builder().no_proxy().timeout(PATIENCE)
}
