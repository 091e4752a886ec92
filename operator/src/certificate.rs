//! The serving certificate: made, shared between replicas and rotated, with no outside issuer.
//!
//! One Secret holds up to two generations. Clients are told to trust both, and a new one is served
//! only after they have had a long while to learn of it.

mod keeper;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde::{Deserialize, Serialize};

pub use keeper::keep;

const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

pub type CurrentTls = tokio::sync::watch::Receiver<Tls>;

pub struct Tls {
    pub server: Arc<ServerConfig>,
    /// For talking to another replica.
    pub client: Arc<ClientConfig>,
    /// The authorities to trust, as PEM.
    pub authorities: String,
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is what the Kubernetes client is built with")]
pub fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Generations(Vec<Generation>);

#[derive(Serialize, Deserialize)]
struct Generation {
    authority: String,
    certificate: String,
    key: String,
    issued: Timestamp,
    expires: Timestamp,
}

impl Generations {
    /// Adds a generation once the newest has lived two thirds of its life. Says whether it did.
    fn renew(&mut self, host: &str, lifetime: SignedDuration, now: Timestamp) -> Result<bool> {
        if self.0.last().is_some_and(|newest| newest.share_of_life(now) < 2.0 / 3.0) {
            return Ok(false);
        }
        self.0 = self.0.pop().into_iter().chain([Generation::issue(host, lifetime, now)?]).collect();
        Ok(true)
    }

    /// The old generation, until the new one has lived a sixth of its life or the old is nearly over.
    fn serving(&self, now: Timestamp) -> Option<&Generation> {
        match self.0.as_slice() {
            [old, new] if new.share_of_life(now) < 1.0 / 6.0 && old.share_of_life(now) < 0.9 => Some(old),
            all => all.last(),
        }
    }

    fn tls(&self, now: Timestamp) -> Result<Tls> {
        let serving = self.serving(now).context("there is no certificate")?;
        let provider = Arc::new(cryptography());
        let client = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
        let server = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let server = server.with_no_client_auth().with_single_cert(
            vec![CertificateDer::from_pem_slice(serving.certificate.as_bytes())?],
            PrivateKeyDer::from_pem_slice(serving.key.as_bytes())?,
        )?;
        let mut roots = RootCertStore::empty();
        for generation in &self.0 {
            roots.add(CertificateDer::from_pem_slice(generation.authority.as_bytes())?)?;
        }
        Ok(Tls {
            server: Arc::new(server),
            client: Arc::new(client.with_root_certificates(roots).with_no_client_auth()),
            authorities: self.0.iter().map(|generation| generation.authority.as_str()).collect(),
        })
    }
}

impl Generation {
    /// The authority signs this one certificate, and its key is then dropped.
    fn issue(host: &str, lifetime: SignedDuration, now: Timestamp) -> Result<Self> {
        let expires = now.checked_add(lifetime)?;
        let date = |time: Timestamp| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(time.as_second() as u64);
        let params = |name: String, hosts: Vec<String>| -> Result<CertificateParams> {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            (params.not_before, params.not_after) = (date(now - CLOCK_SKEW), date(expires));
            Ok(params)
        };

        let mut authority = params(format!("Auditwire authority {}", now.as_second()), vec![])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let mut leaf = params("Auditwire operator".into(), vec![host.into()])?;
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];

        let (authority_key, key) = (KeyPair::generate()?, KeyPair::generate()?);
        Ok(Self {
            authority: authority.self_signed(&authority_key)?.pem(),
            certificate: leaf.signed_by(&key, &Issuer::new(authority, authority_key))?.pem(),
            key: key.serialize_pem(),
            issued: now,
            expires,
        })
    }

    fn share_of_life(&self, now: Timestamp) -> f64 {
        now.duration_since(self.issued).div_duration_f64(self.expires.duration_since(self.issued))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIFETIME: SignedDuration = SignedDuration::from_hours(360);

    fn hour(hour: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(500_000 + hour)
    }

    #[test]
    fn a_certificate_is_trusted_long_before_it_is_served_and_replaced_before_it_expires() {
        let mut generations = Generations::default();
        let mut served = Vec::new();
        for now in (0..1100).map(hour) {
            generations.renew("host", LIFETIME, now).unwrap();
            let serving = generations.serving(now).unwrap();
            assert!(generations.0.len() <= 2 && serving.share_of_life(now) < 0.9);
            assert!(serving.issued == hour(0) || now.duration_since(serving.issued) >= LIFETIME / 6);
            served.push(serving.issued);
        }
        served.dedup();
        assert_eq!(served, [0, 240, 480, 720, 960].map(hour));
    }

    #[test]
    fn an_expired_certificate_is_replaced_at_once() {
        let mut generations = Generations::default();
        for now in [0, 400].map(hour) {
            assert!(generations.renew("host", LIFETIME, now).unwrap());
            assert_eq!(generations.serving(now).unwrap().issued, now);
        }
    }
}
