//! TLS, which always verifies the server.

use auditwire_tests::certificates::Authority;
use auditwire_tests::config::secret_ref;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::scratch::Scratch;
use serde_json::json;

use crate::endpoint::{Endpoint, Transport};
use crate::rig::{Rig, assert_mentions};

const CERTIFICATES: &str = "certificates";

/// A rig that trusts the endpoint's authority, and is not started yet.
async fn trusting_rig<E: Endpoint>(transport: Transport) -> Rig<E> {
    let mut rig = Rig::new(E::open(transport).await).with_target().await;
    rig.spec["destination"] = rig.endpoint.destination(secret_ref(CERTIFICATES));
    rig.set_secret(CERTIFICATES, &[("ca.crt", &rig.endpoint.authority().certificate())]);
    rig
}

pub async fn a_server_is_trusted_only_through_its_authority<E: Endpoint>() {
    let mut rig = trusting_rig::<E>(Transport::Tls).await;
    let with_authority = std::mem::replace(&mut rig.spec["destination"], rig.endpoint.destination(json!({})));
    let mut rig = rig.started().await;
    rig.send(100).await;

    let status = rig.expect_holding("Blocked", "TlsFailed").await;
    assert_mentions(&status, &["ca.crt"]);
    assert!(rig.endpoint.arrivals().await.is_empty());

    rig.spec["destination"] = with_authority;
    rig.reconfigure();
    rig.expect_exact_delivery().await;
}

pub async fn the_named_authority_replaces_the_systems<E: Endpoint>() {
    let mut rig = trusting_rig::<E>(Transport::Tls).await;
    let folder = Scratch::new("roots");
    let system_roots = folder.write("roots.pem", rig.endpoint.authority().certificate());
    rig.dispatcher = Dispatcher::new(&[]).with_env("SSL_CERT_FILE", system_roots);
    rig.set_secret(CERTIFICATES, &[("ca.crt", &Authority::new("foreign").certificate())]);
    let mut rig = rig.started().await;
    rig.send(10).await;
    rig.expect_holding("Blocked", "TlsFailed").await;

    rig.spec["destination"] = rig.endpoint.destination(json!({}));
    rig.reconfigure();
    rig.expect_exact_delivery().await;
}

pub async fn a_server_must_have_the_name_asked_for<E: Endpoint>() {
    let mut rig = trusting_rig::<E>(Transport::Tls).await;
    let by_other_name = rig.spec["destination"].to_string().replace("127.0.0.1", "localhost");
    rig.spec["destination"] = serde_json::from_str(&by_other_name).unwrap();
    let mut rig = rig.started().await;
    rig.send(10).await;

    rig.expect_holding("Blocked", "TlsFailed").await;
    assert!(rig.endpoint.arrivals().await.is_empty());
}

pub async fn a_client_certificate_is_presented<E: Endpoint>() {
    let mut rig = trusting_rig::<E>(Transport::MutualTls).await;
    let root = rig.endpoint.authority().certificate();
    let foreign = Authority::new("foreign").issue(E::USER);
    rig.set_secret(CERTIFICATES, &[("ca.crt", &root), ("tls.crt", &foreign.certificate), ("tls.key", &foreign.key)]);
    let mut rig = rig.started().await;
    rig.send(100).await;

    let status = rig.expect_holding("Blocked", "TlsFailed").await;
    assert_mentions(&status, &["tls.crt"]);

    let own = rig.endpoint.authority().issue(E::USER);
    rig.set_secret(CERTIFICATES, &[("ca.crt", &root), ("tls.crt", &own.certificate), ("tls.key", &own.key)]);
    rig.expect_exact_delivery().await;
    for key in [foreign.key, own.key] {
        rig.expect_hidden(key.lines().nth(2).unwrap()).await;
    }
}
