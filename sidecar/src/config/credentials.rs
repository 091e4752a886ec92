//! The Secrets' values for one destination. No type here is `Debug`, and no error holds a value.

use std::collections::BTreeMap;

use auditwire_crds::Destination;
use k8s_openapi::ByteString;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::Deserialize;
use serde_json::Value;

use super::MISSING_SECRET;
use super::resources::{Metadata, Resource};

type Values = BTreeMap<String, String>;

#[derive(Clone, Default, PartialEq)]
pub struct Credentials {
    /// The auth Secret's name and values.
    auth: Option<(String, Values)>,
    pub certificates: Certificates,
}

/// As PEM.
#[derive(Clone, Default, PartialEq)]
pub struct Certificates {
    pub authority: Option<String>,
    /// The client's certificate and its key.
    pub identity: Option<(String, String)>,
}

impl Credentials {
    /// The error is a reason, and a message that starts with the field.
    pub(super) fn resolve(
        destination: &Destination,
        channel: &Metadata,
        secrets: &[Resource],
    ) -> Result<Self, (&'static str, String)> {
        let invalid =
            |field, name, problem| ("InvalidSecret", format!("{field}.secretRef: Secret \"{name}\": {problem}"));
        let values = |field, name: &str| {
            let is_reachable = |namespace: &Option<String>| {
                namespace.is_none() || channel.namespace.is_none() || *namespace == channel.namespace
            };
            let secret =
                secrets.iter().rfind(|secret| secret.metadata.name == name && is_reachable(&secret.metadata.namespace));
            let secret = secret
                .ok_or_else(|| (MISSING_SECRET, format!("{field}.secretRef: there is no Secret \"{name}\": add it")))?;
            read_values(secret).map_err(|problem| invalid(field, name.to_owned(), problem))
        };
        let mut credentials = Self::default();
        if let Some(name) = destination.auth_secret() {
            credentials.auth = Some((name.to_owned(), values("auth", name)?));
        }
        if let Some(name) = destination.tls_secret() {
            let certificates = Certificates::from_values(values("tls", name)?);
            credentials.certificates =
                certificates.map_err(|problem| invalid("tls", name.to_owned(), problem.to_owned()))?;
        }
        Ok(credentials)
    }

    /// A value of the auth Secret, without the line end that `echo` and editors leave on it.
    pub fn get(&self, key: &str) -> Option<&str> {
        Some(self.auth.as_ref()?.1.get(key)?.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty())
    }

    /// The user name and password, which an auth Secret must have unless it holds a whole URL.
    pub fn login(&self) -> Result<Option<(&str, &str)>, String> {
        match (&self.auth, self.get("username"), self.get("password")) {
            (_, Some(username), Some(password)) => Ok(Some((username, password))),
            (None, ..) => Ok(None),
            (_, None, None) if self.get("url").is_some() => Ok(None),
            (Some((name, _)), ..) => Err(format!("Secret \"{name}\" needs the keys username and password")),
        }
    }
}

impl Certificates {
    fn from_values(mut values: Values) -> Result<Self, &'static str> {
        let are_certificates = |pem: &str| {
            CertificateDer::pem_slice_iter(pem.as_bytes())
                .collect::<Result<Vec<_>, _>>()
                .is_ok_and(|all| !all.is_empty())
        };
        let mut take = |key| values.remove(key).filter(|pem| !pem.trim().is_empty());
        match (take("ca.crt"), take("tls.crt"), take("tls.key")) {
            (None, None, None) => Err("it needs the key ca.crt, or tls.crt and tls.key"),
            (_, Some(_), None) | (_, None, Some(_)) => Err("it needs both tls.crt and tls.key, or neither"),
            (Some(authority), ..) if !are_certificates(&authority) => Err("ca.crt must hold PEM certificates"),
            (_, Some(certificate), _) if !are_certificates(&certificate) => Err("tls.crt must hold PEM certificates"),
            (.., Some(key)) if PrivateKeyDer::from_pem_slice(key.as_bytes()).is_err() => {
                Err("tls.key must hold an unencrypted PEM key")
            }
            (authority, certificate, key) => Ok(Self { authority, identity: certificate.zip(key) }),
        }
    }
}

fn read_values(secret: &Resource) -> Result<Values, String> {
    let entries = |field| secret.fields.get(field).and_then(Value::as_object).into_iter().flatten();
    let mut values = Values::new();
    for (key, value) in entries("data") {
        let bytes = ByteString::deserialize(value)
            .map_err(|_| format!("data.{key} must be base64: for plain text use stringData"))?;
        // A keystore may share the Secret. Only text is of use here.
        values.extend(String::from_utf8(bytes.0).map(|text| (key.clone(), text)));
    }
    for (key, value) in entries("stringData") {
        values.insert(
            key.clone(),
            value.as_str().ok_or_else(|| format!("stringData.{key} must be text: put it in quotes"))?.to_owned(),
        );
    }
    Ok(values)
}
