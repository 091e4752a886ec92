//! Pods that feed the sidecar as Keycloak does, and start in a second.

use serde_json::{Value, json};

use super::Namespace;

/// A labelled pod template. Its container is the program in `bin/stand-in.rs`.
pub fn stand_in_pod(app: &str) -> Value {
    json!({
        "metadata": {"labels": {"app": app, "auditwire.dev/inject": "true"}},
        "spec": {
            "containers": [{
                "name": "keycloak",
                "image": "localhost/stand-in:1",
                "args": ["serve"],
                // The listener's hello.
                "readinessProbe": {"exec": {"command": ["sh", "-c", "[ -z \"$AUDITWIRE_INBOX\" ] || ls $AUDITWIRE_INBOX/*.inbox"]}, "timeoutSeconds": 30},
                "securityContext": {
                    "runAsNonRoot": true,
                    "allowPrivilegeEscalation": false,
                    "capabilities": {"drop": ["ALL"]},
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
            }],
        },
    })
}

/// A pod that no controller owns, as JSON text.
pub fn bare_pod(name: &str, mut template: Value) -> String {
    (template["apiVersion"], template["kind"]) = ("v1".into(), "Pod".into());
    template["metadata"]["name"] = name.into();
    template.to_string()
}

/// A StatefulSet or a Deployment, named after the template's label `app`.
pub fn workload(kind: &str, replicas: usize, template: Value) -> Value {
    let app = &template["metadata"]["labels"]["app"];
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": app}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": app}, "spec": spec})
}

impl Namespace {
    /// Starts a StatefulSet of one stand-in, and returns the pod's name.
    pub async fn start_stand_in(&self, app: &str) -> String {
        self.apply(&[workload("StatefulSet", 1, stand_in_pod(app))]).await;
        self.ready_pods(app, 1).await.remove(0)
    }

    /// Commits new events in a stand-in pod, and returns their ids.
    pub async fn emit(&self, pod: &str, count: usize) -> Vec<String> {
        let ids: Vec<_> = (0..count).map(|_| format!("{pod}-{:08x}", fastrand::u32(..))).collect();
        self.shell(pod, &format!("stand-in emit {}", ids.join(" "))).await;
        ids
    }
}
