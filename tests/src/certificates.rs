//! Throw-away certificate authorities.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::crypto::CryptoProvider;

/// Chooses rustls's cryptography for this process. Harmless to repeat.
pub fn install_crypto() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "test servers need no post-quantum key exchange")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().expect("one was just installed").clone()
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// A certificate and its PKCS#8 key, in PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    pub fn new(name: &str) -> Self {
        let mut params = parameters(&format!("{name} authority"), &[]);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Self(CertifiedIssuer::self_signed(params, new_key()).expect("a root certificate"))
    }

    /// The root certificate, in PEM.
    pub fn certificate(&self) -> String {
        self.0.pem()
    }

    /// An identity for a server or a client. `name` is a host name or an IP address.
    pub fn issue(&self, name: &str) -> Identity {
        let key = new_key();
        let certificate = parameters(name, &[name]).signed_by(&key, &self.0);
        Identity { certificate: certificate.expect("a certificate").pem(), key: key.serialize_pem() }
    }
}

fn parameters(common_name: &str, hosts: &[&str]) -> CertificateParams {
    let hosts: Vec<_> = hosts.iter().map(|&host| host.to_owned()).collect();
    let mut params = CertificateParams::new(hosts).expect("valid host names");
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

fn new_key() -> KeyPair {
    KeyPair::generate().expect("a key")
}
