//! Objects for unit tests, written as the JSON that the API server would send.

use std::sync::Arc;

use clap::Parser;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::names;
use crate::reconcile::Situation;
use crate::reports::Heard;
use crate::settings::Settings;
use crate::watch::Channel;

pub fn settings() -> Settings {
    let arguments = "operator --namespace=audit --pod-name=o --pod-ip=::1 --webhook-configuration=w --sidecar-image=s";
    Settings::parse_from(arguments.split(' '))
}

pub fn ago(seconds: i64) -> Timestamp {
    Timestamp::constant(1_800_000_000, 0) - SignedDuration::from_secs(seconds)
}

pub fn object<K: DeserializeOwned>(json: Value) -> Arc<K> {
    Arc::new(serde_json::from_value(json).unwrap())
}

pub fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

pub fn channel(name: &str, spec: Value) -> Arc<Channel> {
    object(json!({"metadata": {"name": name, "uid": name, "generation": 7}, "spec": spec}))
}

/// An injected pod that has been ready for five minutes, with the claim `NAME-spool`.
pub fn running_pod(name: &str, changes: Value) -> Arc<Pod> {
    let pod = json!({
        "metadata": {
            "name": name, "uid": name, "creationTimestamp": ago(300), "labels": {"app": "keycloak"},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "s", "uid": "s", "controller": true}],
        },
        "spec": {
            "nodeName": "node",
            "initContainers": [{"name": "auditwire"}],
            "volumes": [{"name": "auditwire-spool", "persistentVolumeClaim": {"claimName": format!("{name}-spool")}}],
        },
        "status": {
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": ago(300)}],
            "initContainerStatuses": [{"name": "auditwire", "state": {"running": {"startedAt": ago(300)}}}],
        },
    });
    object(merged(pod, changes))
}

pub fn situation() -> Situation {
    Situation { snapshot: Default::default(), reports: Default::default(), now: ago(0), leading_since: ago(3600) }
}

impl Situation {
    /// With a report, just received, from a current sidecar whose listener runs.
    pub fn add_pod(&mut self, pod: Arc<Pod>, report: Value) {
        let report = merged(json!({"version": names::VERSION, "inbox": {"listener": {"format": 1}}}), report);
        let heard = Heard { report: serde_json::from_value(report).unwrap(), at: self.now };
        self.reports.insert(pod.uid().unwrap(), Arc::new(heard));
        self.snapshot.pods.push(pod);
    }
}
