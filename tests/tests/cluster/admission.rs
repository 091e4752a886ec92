//! What the API server does with channels and with labelled pods.

use auditwire_tests::cluster::{Cluster, Namespace, bare_pod, helm, stand_in_pod};
use auditwire_tests::config;
use serde_json::{Value, json};

#[tokio::test]
async fn invalid_channels_are_refused_naming_the_field_and_the_fix() {
    let cluster = Cluster::shared().await;
    let namespace = cluster.namespace("invalid").await;
    let cases: Vec<Value> = serde_saphyr::from_str(include_str!("../../../crds/tests/invalid-channels.yaml")).unwrap();
    // Where the API server has no words of its own, it uses those of `auditwire validate`.
    let stock_fixes = ["unknown field", "supported values", "in body should"];
    for case in cases {
        let channel = config::channel("invalid", case["spec"].clone()).to_string();
        let refusal = namespace.try_kubectl("apply -f -", &channel).await.expect_err(&channel).to_string();
        println!("{refusal}");
        assert!(refusal.contains(case["field"].as_str().unwrap()), "{case}: {refusal}");
        let fix = auditwire_crds::parse_spec(case["spec"].clone()).unwrap_err().problem;
        assert!(refusal.contains(&fix) || stock_fixes.iter().any(|fix| refusal.contains(fix)), "{case}: {refusal}");
    }
    assert!(namespace.list("auditchannels").await.is_empty());
}

#[tokio::test]
async fn the_other_examples_are_accepted() {
    let cluster = Cluster::shared().await;
    cluster
        .namespace("examples")
        .await
        .kubectl("apply --dry-run=server -f examples/network-policy.yaml -f examples/channels")
        .await;
    let rendered =
        helm(&["template", "auditwire", "charts/auditwire", "-f", "examples/service-mesh-values.yaml"]).await;
    assert!(rendered.unwrap().contains("excludeInboundPorts"));
}

/// The pod as the API server would store it.
async fn admitted(namespace: &Namespace, pod: Value) -> Value {
    let printed =
        namespace.try_kubectl("create --dry-run=server -o json -f -", &bare_pod("keycloak", pod)).await.unwrap();
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
async fn labelled_pods_are_injected_once_and_others_not_at_all() {
    let cluster = Cluster::shared().await;
    let namespace = cluster.namespace("injection").await;

    let mut pod = stand_in_pod("keycloak");
    pod["metadata"]["annotations"] = json!({"auditwire.dev/memory-limit": "512Mi"});
    let once = admitted(&namespace, pod.clone()).await;
    let sidecar = &once["spec"]["initContainers"][1];
    assert_eq!((&sidecar["name"], &sidecar["restartPolicy"]), (&json!("auditwire"), &json!("Always")));
    assert_eq!(
        sidecar["resources"],
        json!({"requests": {"cpu": "20m", "memory": "48Mi"}, "limits": {"memory": "512Mi"}})
    );
    assert_eq!(admitted(&namespace, once.clone()).await["spec"], once["spec"]);

    let mut of_job = pod.clone();
    of_job["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "batch/v1", "kind": "Job", "name": "import", "uid": "1"}]);
    pod["metadata"]["labels"]["auditwire.dev/inject"] = "false".into();
    for pod in [pod, of_job] {
        assert_eq!(admitted(&namespace, pod).await["spec"]["initContainers"], Value::Null);
    }
    assert!(namespace.list("persistentvolumeclaims").await.is_empty(), "a dry run made a claim");
}
