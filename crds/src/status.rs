//! What the operator writes into an `AuditChannel`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AuditChannelStatus {
    /// The generation that this status describes.
    pub observed_generation: i64,
    pub conditions: Vec<Condition>,
    /// The kind of destination.
    pub destination: String,
    /// Healthy pods out of selected pods, such as 2/3.
    pub healthy_pods: String,
    /// Matching events that wait, over all pods.
    pub pending: i64,
    /// Events that the destination rejected, over all pods.
    pub dead_letters: i64,
}
