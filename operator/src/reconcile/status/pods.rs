//! Judges one Keycloak pod, from what Kubernetes says of it and from its sidecar's report.

use auditwire_crds::{ChannelHealth, Report};
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::finding::{Finding, Severity};
use super::{Aspect, Source, was_counted};
use crate::names::{self, annotation, container};
use crate::pod::PodExt;
use crate::reconcile::config::Entry;
use crate::reconcile::{Failures, Situation};
use crate::watch::Channel;

/// Three reports in a row are missing.
const SILENCE: SignedDuration = SignedDuration::from_secs(60);
/// How long a pod may be ready before its listener must have spoken.
const HELLO_AFTER_PROBE: SignedDuration = SignedDuration::from_secs(10);
/// Without a readiness probe, a pod is ready long before Keycloak has started.
const HELLO_WITHOUT_PROBE: SignedDuration = SignedDuration::from_secs(120);

pub enum Contact<'a> {
    Current(&'a Report),
    /// The sidecar has not started, or has only just.
    Expected,
    /// With the last report, whose counts are still the best known.
    Lost(Option<&'a Report>),
}

impl<'a> Contact<'a> {
    /// `None` if the pod may have been reporting to the previous leader.
    pub fn with(pod: &Pod, situation: &'a Situation) -> Option<Self> {
        let is_recent = |time| situation.now.duration_since(time) < SILENCE;
        Some(match (pod.uid().and_then(|uid| situation.reports.get(&uid)), pod.sidecar_running_since()) {
            (Some(heard), _) if is_recent(heard.at) => Self::Current(&heard.report),
            (Some(heard), _) => Self::Lost(Some(&heard.report)),
            (None, Some(since)) if since < situation.leading_since && is_recent(situation.leading_since) => {
                return None;
            }
            (None, Some(since)) if !is_recent(since) => Self::Lost(None),
            (None, None) if pod.last_exit(container::SIDECAR).is_some() => Self::Lost(None),
            (None, _) => Self::Expected,
        })
    }

    pub fn report(&self) -> Option<&'a Report> {
        match *self {
            Self::Current(report) => Some(report),
            Self::Expected => None,
            Self::Lost(last) => last,
        }
    }

    pub fn health(&self, channel: &Channel) -> Option<ChannelHealth> {
        channel.health_in(self.report()?)
    }
}

pub fn not_reporting() -> Finding {
    let fix = format!(
        "read the log of container {}, and let the pod reach the operator's port {}",
        container::SIDECAR,
        names::REPORT_PORT
    );
    Finding::new(Severity::Unknown, "NotReporting", format!("no health report for a minute: {fix}"))
}

pub fn shed(channel: &Channel, health: &ChannelHealth) -> Option<(Aspect, Finding)> {
    let fix = if channel.is_subscription {
        "raise the stream's maxLength or the topic's retention, and replay or purge dead letters before their store fills"
    } else {
        "backfill the times in the AUDITWIRE_GAP events, and raise spool.size if the spool was full"
    };
    let message = format!("{} events were lost: {fix}", health.shed);
    (health.shed > 0).then(|| (Aspect::Lossless, Finding::new(Severity::Failing, "EventsShed", message)))
}

pub fn assess(
    pod: &Pod,
    channel: &Channel,
    entry: &Entry,
    situation: &Situation,
    failures: &Failures,
) -> Option<Source> {
    let contact = Contact::with(pod, situation)?;
    let health = contact.health(channel);
    let health = health.as_ref();
    let not_capturing = capture_fault(pod, &contact, situation).filter(|_| !pod.is_terminating());

    let state = match (&not_capturing, &contact) {
        (Some(fault), _) => fault.clone(),
        _ if pod.is_terminating() => Finding::new(Severity::Starting, "Terminating", "the pod is stopping"),
        (_, Contact::Lost(_)) => not_reporting(),
        (_, Contact::Current(report)) if pod.is_application() || has_listener(report) => {
            delivery(report, health, entry)
        }
        _ => {
            let why = pod.claim().and_then(|claim| failures.get(claim)).map(String::as_str).or(pod.obstacle());
            Finding::new(
                Severity::Starting,
                "Starting",
                why.unwrap_or(if pod.is_application() { "the sidecar is starting" } else { "Keycloak is starting" }),
            )
        }
    };

    let mut faults: Vec<_> = not_capturing.map(|fault| (Aspect::Capturing, fault)).into_iter().collect();
    // A channel counts what the inbox missed as shed too, but a larger spool is no cure for that.
    let from_inbox = contact.report().filter(|_| !channel.is_subscription).map_or(0, missed);
    faults.extend(health.filter(|health| health.shed > from_inbox).and_then(|health| shed(channel, health)));
    if pod.has_sidecar() && pod.claim().is_none() {
        let why = pod.annotations().get(annotation::NOT_DURABLE).map_or("it has no claim", String::as_str);
        let message = format!("undelivered events die with the pod: {why}, then restart the pod");
        faults.push((Aspect::Durable, Finding::new(Severity::Failing, "NoClaim", message)));
    }
    if let Some(claim) = pod.claim().filter(|claim| is_being_deleted(claim, situation)) {
        let message =
            format!("claim {claim} was deleted and goes with the pod: restart the pod once nothing is pending");
        faults.push((Aspect::Durable, Finding::new(Severity::Failing, "ClaimDeleted", message)));
    }
    if let Some(report) = contact.report() {
        faults.extend(report_faults(report));
    }
    Some(Source {
        name: format!("pod/{}", pod.name_any()),
        state,
        pending: health.map_or(0, |health| health.pending),
        lag: contact.report().and_then(|report| Some(channel.member_in(report)?.lag)),
        dead_letters: health.map_or(0, |health| health.dead_letters),
        faults,
    })
}

/// What a pod that the channel does not select still holds for it. `None` as for [`Contact::with`].
pub fn assess_deselected(pod: &Pod, channel: &Channel, situation: &Situation) -> Option<Option<Source>> {
    let name = format!("pod/{}", pod.name_any());
    let Some(contact) = Contact::with(pod, situation) else { return (!was_counted(channel, &name)).then_some(None) };
    let health = contact.health(channel).filter(|health| health.pending > 0 || health.dead_letters > 0);
    Some(health.map(|health| {
        let message = format!("podSelector no longer matches it, but it holds earlier events: {}", health.message);
        Source {
            name,
            state: Finding::new(Severity::Starting, "Deselected", message),
            pending: health.pending,
            dead_letters: health.dead_letters,
            lag: None,
            faults: shed(channel, &health).into_iter().collect(),
        }
    }))
}

fn is_being_deleted(name: &str, situation: &Situation) -> bool {
    situation
        .snapshot
        .claims
        .iter()
        .any(|claim| claim.metadata.deletion_timestamp.is_some() && claim.name_any() == name)
}

/// What is known of a pod, whatever channels there are.
pub struct Capture {
    /// The reason why its events do not reach the spool.
    pub fault: Option<String>,
    pub is_silent: bool,
}

pub fn capture(pod: &Pod, situation: &Situation) -> Capture {
    let contact = Contact::with(pod, situation).unwrap_or(Contact::Expected);
    Capture {
        fault: capture_fault(pod, &contact, situation).map(|fault| fault.reason),
        is_silent: matches!(contact, Contact::Lost(_)),
    }
}

fn has_listener(report: &Report) -> bool {
    report.inbox.as_ref().is_some_and(|inbox| inbox.listener.is_some())
}

/// Why Keycloak's events do not reach the spool.
fn capture_fault(pod: &Pod, contact: &Contact, situation: &Situation) -> Option<Finding> {
    let stalled = |reason, message: &str| Some(Finding::new(Severity::Stalled, reason, message));
    if !pod.has_sidecar() {
        return stalled(
            "NoSidecar",
            "the pod was created before it was labelled or the operator installed: restart it",
        );
    }
    let is_listening = contact.report().is_some_and(has_listener);
    // The installer exits with 0 whatever happens, and leaves a message only when it gave up.
    let gave_up = pod.last_exit(container::INSTALL).and_then(|exit| exit.message.as_deref());
    if let Some(why) = gave_up.filter(|why| !why.is_empty() && !is_listening) {
        return stalled("ListenerNotInstalled", why);
    }
    let Contact::Current(report) = contact else { return None };
    if let Some(error) = &report.spool.error {
        return stalled("SpoolFailing", &format!("cannot write the spool; check its volume: {error}"));
    }
    if let Some(error) = report.inbox.as_ref().and_then(|inbox| inbox.error.as_ref()) {
        return stalled("InboxUnreadable", &format!("cannot read the inbox; check the pod's fsGroup: {error}"));
    }

    let ready_since = pod.condition("Ready").filter(|ready| ready.status == "True")?.last_transition_time.as_ref()?.0;
    let has_probe =
        pod.spec.iter().flat_map(|spec| &spec.containers).any(|container| container.readiness_probe.is_some());
    let patience = if has_probe { HELLO_AFTER_PROBE } else { HELLO_WITHOUT_PROBE };
    if is_listening || pod.is_application() || situation.now.duration_since(ready_since) < patience {
        return None;
    }
    let fix = format!(
        "check the annotations {} and {}, and Keycloak's log; if it is not Keycloak, set {}: {}",
        annotation::CONTAINER,
        annotation::KEYCLOAK_HOME,
        annotation::WORKLOAD,
        annotation::APPLICATION
    );
    stalled("ListenerSilent", &format!("the pod is ready but the listener is not running: {fix}"))
}

fn delivery(report: &Report, health: Option<&ChannelHealth>, entry: &Entry) -> Finding {
    match (health.filter(|health| health.revision.as_ref() == Some(&entry.revision)), &report.config_error) {
        (Some(health), _) => Finding::reported(health),
        (None, Some(error)) => Finding::new(Severity::Stalled, "ConfigRefused", error),
        (None, None) => Finding::new(Severity::Loading, "Loading", "loading the new configuration"),
    }
}

fn missed(report: &Report) -> u64 {
    report.inbox.as_ref().map_or(0, |inbox| inbox.missed)
}

fn report_faults(report: &Report) -> Vec<(Aspect, Finding)> {
    let mut faults = Vec::new();
    if let missed @ 1.. = missed(report) {
        let fix = "backfill the times in the AUDITWIRE_GAP events, and read the logs of Keycloak and of the sidecar";
        let message = format!("{missed} events never reached the spool: {fix}");
        faults.push((Aspect::Lossless, Finding::new(Severity::Failing, "EventsMissed", message)));
    }
    if report.version != names::VERSION {
        let message = format!("the sidecar is {} and the operator {}: restart the pod", report.version, names::VERSION);
        faults.push((Aspect::UpToDate, Finding::new(Severity::Failing, "OutdatedSidecar", message)));
    }
    faults
}
