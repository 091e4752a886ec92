//! Prints how soon status follows a change. It checks outcomes and counts, never times.

use std::collections::BTreeSet;
use std::time::Instant;

use auditwire_tests::cluster::Cluster;
use auditwire_tests::receiver::Receiver;
use auditwire_tests::{config, wait};
use serde_json::json;

#[tokio::test]
async fn how_soon_status_follows() {
    let cluster = Cluster::exclusive(&[]).await;
    let (namespace, mut receiver) = (cluster.namespace("latency").await, Receiver::for_pods().await);
    let token = |round: usize| config::secret("token", &[("token", &format!("token-{round}"))]);
    let mut channel = config::channel("siem", json!({"destination": {"http": {"auth": config::secret_ref("token")}}}));
    channel["spec"]["destination"]["http"]["url"] = receiver.url("/").into();
    namespace.apply(&[token(0), channel.clone()]).await;
    let pods = [namespace.start_stand_in("a").await, namespace.start_stand_in("b").await];
    let mut revision = namespace.until_ready("siem", 2).await["revision"].clone();

    for round in 1..=10 {
        channel["spec"]["delivery"] = json!({"workers": 5 + round});
        let (what, change) =
            if round % 2 == 0 { ("an edit", channel.clone()) } else { ("a rotated Secret", token(round)) };
        let start = Instant::now();
        namespace.apply(&[change]).await;
        let live =
            namespace.status_when("siem", what, |s| s["revision"] != revision && s["healthyPods"] == "2/2").await;
        println!("{what} is live in both pods, and in status, after {:.1?}", start.elapsed());
        revision = live["revision"].clone();
    }
    receiver.until_has(&namespace.emit(&pods[0], 1).await).await;
    assert_eq!(receiver.accepted()[0].header("authorization"), Some("Bearer token-9"));

    receiver.stop().await;
    let start = Instant::now();
    namespace.emit(&pods[0], 1).await;
    namespace.status_when("siem", "the outage", |status| status.condition("Ready").starts_with("False/")).await;
    println!("an outage shows after {:.1?}", start.elapsed());

    // The count changes with each round, and the status at most once in ten seconds.
    let (start, mut versions) = (Instant::now(), BTreeSet::new());
    wait::until("four status writes", async || {
        namespace.emit(&pods[0], 1).await;
        versions.insert(namespace.kubectl("get auditchannel siem -o jsonpath={.metadata.resourceVersion}").await);
        versions.len() > 4
    })
    .await;
    println!("four status writes under traffic took {:.1?}", start.elapsed());
    assert!(versions.len() as u64 - 1 <= start.elapsed().as_secs() / 10 + 2);
}
