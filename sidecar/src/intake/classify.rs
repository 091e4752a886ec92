//! Derives what filters, names and ordering need from Keycloak's fields.

use std::borrow::Cow;

use serde::Deserialize;

use super::Problem;
use super::rewrite::Rewriter;
use crate::event::{Kind, Risk};

pub struct Facts<'a> {
    pub kind: Kind,
    pub risk: Risk,
    pub event_type: Cow<'a, str>,
    pub realm: Cow<'a, str>,
    pub client: Cow<'a, str>,
    pub key: Cow<'a, str>,
}

/// Keycloak's `authDetails`, where the client is a UUID, or the listener's `actor`, where it is readable.
/// Redaction must know of each nested field that a label comes from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Caller {
    client_id: Option<String>,
}

impl<'a> Facts<'a> {
    pub fn of(event: &'a Rewriter) -> Result<Self, Problem> {
        let realm = first_text(event, ["realmName", "realmId"])?.unwrap_or_default();
        let mut facts = match event.text("operationType")? {
            Some(operation) => Self::of_admin_event(event, &operation, realm)?,
            None => Self::of_user_event(event, realm)?,
        };
        if facts.key.is_empty() {
            facts.key = if facts.client.is_empty() { facts.realm.clone() } else { facts.client.clone() };
        }
        Ok(facts)
    }

    /// Application events without a key have no order to keep, so they spread over workers and shards.
    pub fn key_of<'b>(&'b self, id: &'b str) -> &'b str {
        if self.kind == Kind::App && self.key.is_empty() { id } else { &self.key }
    }

    fn of_user_event(event: &'a Rewriter, realm: Cow<'a, str>) -> Result<Self, Problem> {
        let event_type = event.text("type")?.ok_or(Problem::NoType)?;
        Ok(Self {
            kind: Kind::User,
            risk: risk(is_risky_user_event(&event_type)),
            event_type,
            realm,
            client: event.text("clientId")?.unwrap_or_default(),
            key: event.text("userId")?.unwrap_or_default(),
        })
    }

    fn of_admin_event(event: &'a Rewriter, operation: &str, realm: Cow<'a, str>) -> Result<Self, Problem> {
        // Serialisers that follow Keycloak's getters write CUSTOM as the type of an extension's resource.
        let resource = first_text(event, ["resourceTypeAsString", "resourceType"])?.unwrap_or("UNKNOWN".into());
        let path = event.text("resourcePath")?.unwrap_or_default();
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let resource = match (&*resource, parts.as_slice()) {
            // A partial import files what it makes under the realm.
            ("REALM", ["users", _]) => "USER",
            ("REALM", ["groups", _]) => "GROUP",
            // Or a client's role: Keycloak gives both this path.
            ("REALM", ["clients", _]) => "CLIENT",
            ("REALM", ["realms", _]) => "REALM_ROLE",
            ("REALM", ["identity-provider-settings", _]) => "IDENTITY_PROVIDER",
            ("REALM", ["mappers", _]) => "IDENTITY_PROVIDER_MAPPER",
            (resource, _) => resource,
        };
        let client_in = |field| {
            let caller: Caller = serde_json::from_slice(event.field(field)?).ok()?;
            caller.client_id.filter(|client| !client.is_empty())
        };
        Ok(Self {
            kind: Kind::Admin,
            risk: risk(is_risky_admin_event(resource, operation, &parts, event.field("representation"))),
            event_type: format!("{resource}_{operation}").into(),
            realm: match (resource, operation, parts.as_slice()) {
                // Keycloak files these two under the admin's own realm, and names the affected one in the path.
                ("REALM", "CREATE" | "DELETE", [name]) => (*name).to_owned().into(),
                _ => realm,
            },
            client: client_in("actor").or_else(|| client_in("authDetails")).unwrap_or_default().into(),
            key: match parts.as_slice() {
                ["users", id, ..] => (*id).to_owned().into(),
                _ => path.clone(),
            },
        })
    }
}

fn first_text<'a>(event: &'a Rewriter, [best, second]: [&'static str; 2]) -> Result<Option<Cow<'a, str>>, Problem> {
    event.text(best)?.map_or_else(|| event.text(second), |text| Ok(Some(text)))
}

fn risk(is_high: bool) -> Risk {
    if is_high { Risk::High } else { Risk::Normal }
}

fn is_risky_user_event(event_type: &str) -> bool {
    event_type.ends_with("LOGIN_ERROR")
        || event_type.starts_with("USER_DISABLED_BY_")
        || event_type.starts_with("IMPERSONATE")
        || matches!(event_type, "DELETE_ACCOUNT" | "CLIENT_REGISTER" | "CLIENT_UPDATE" | "CLIENT_DELETE")
}

fn is_risky_admin_event(resource: &str, operation: &str, path: &[&str], representation: Option<&[u8]>) -> bool {
    let mentions =
        |word: &str| representation.is_some_and(|json| memchr::memmem::find(json, word.as_bytes()).is_some());
    let by_resource = match resource {
        "REALM" => {
            operation == "DELETE"
                || (operation == "UPDATE" && (mentions("eventsListeners") || mentions("ventsEnabled")))
        }
        "USER" => operation == "DELETE",
        "AUTH_FLOW" | "AUTH_EXECUTION" | "AUTH_EXECUTION_FLOW" | "AUTHENTICATOR_CONFIG" => true,
        "REQUIRED_ACTION" | "REQUIRED_ACTION_CONFIG" => true,
        "CLIENT" | "IDENTITY_PROVIDER" | "IDENTITY_PROVIDER_MAPPER" => true,
        "REALM_ROLE_MAPPING" | "CLIENT_ROLE_MAPPING" => true,
        // Keys are components, and only the representation tells them from the others.
        "COMPONENT" => representation.is_none() || mentions("KeyProvider"),
        _ => false,
    };
    by_resource || matches!(path, ["events" | "admin-events" | "clients", ..] | ["users", _, "impersonation"])
}
