//! Limits status writes: none when nothing differs, and one in ten seconds unless someone awaits it.

use std::collections::HashMap;
use std::sync::Arc;

use auditwire_crds::AuditChannelStatus;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::status::is_loading;
use crate::watch::Channel;

const PAUSE: SignedDuration = SignedDuration::from_secs(10);

/// By channel: when its status was last written, and the version that this replaced.
#[derive(Default)]
pub struct Throttle(HashMap<String, (Timestamp, Option<String>)>);

impl Throttle {
    pub fn allows(&self, channel: &Channel, status: &AuditChannelStatus, now: Timestamp) -> bool {
        let stored = &channel.status;
        let follows_edit = status.revision != stored.revision || (is_loading(stored) && !is_loading(status));
        status != stored
            && self.0.get(&channel.name_any()).is_none_or(|(written, replaced)| {
                let has_seen_own_write = *replaced != channel.resource_version();
                now.duration_since(*written) >= PAUSE || (follows_edit && has_seen_own_write)
            })
    }

    pub fn wrote(&mut self, channel: &Channel, now: Timestamp) {
        self.0.insert(channel.name_any(), (now, channel.resource_version()));
    }

    pub fn forget_all_but(&mut self, channels: &[Arc<Channel>]) {
        self.0.retain(|name, _| channels.iter().any(|channel| channel.metadata.name.as_ref() == Some(name)));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{ago, channel};

    #[test]
    fn counts_wait_their_turn_but_edits_do_not() {
        let mut channel = Arc::unwrap_or_clone(channel("siem", json!({})));
        let mut throttle = Throttle::default();
        assert!(!throttle.allows(&channel, &channel.status, ago(10)));

        throttle.wrote(&channel, ago(10));
        channel.metadata.resource_version = Some("next".into());
        let counted = AuditChannelStatus { pending: 1, ..channel.status.clone() };
        let edited = AuditChannelStatus { revision: "new".into(), ..channel.status.clone() };
        assert!(!throttle.allows(&channel, &counted, ago(1)));
        assert!(throttle.allows(&channel, &counted, ago(0)));
        assert!(throttle.allows(&channel, &edited, ago(10)));
    }
}
