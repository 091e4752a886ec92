//! Seeded events in the shapes that Keycloak emits.

use fastrand::Rng;
use serde_json::{Value, json};

const REALMS: [&str; 3] = ["shop", "staff", "partners"];
const CLIENTS: [&str; 4] = ["web", "mobile-app", "account-console", "billing"];
const NAMES: [&str; 6] = ["anna", "björn", "chidi", "дарья", "恵美", "farid"];
const FIRST_TIME_MS: u64 = 1_767_225_600_000;

/// An event, with what a test needs to recognise it later.
#[derive(Clone, Debug)]
pub struct Event {
    pub id: String,
    /// The affected user, which is what the dispatcher orders by.
    pub key: String,
    pub json: Value,
}

impl Event {
    /// Sets one entry of `details`.
    pub fn with_detail(mut self, name: &str, value: &str) -> Self {
        self.json["details"][name] = value.into();
        self
    }

    pub fn with_id(mut self, id: &str) -> Self {
        self.json["id"] = id.into();
        id.clone_into(&mut self.id);
        self
    }

    pub fn in_realm(mut self, realm: &str) -> Self {
        self.json["realmName"] = realm.into();
        self
    }

    /// Makes `user` the affected user, and so the key.
    pub fn of_user(mut self, user: &str) -> Self {
        match self.json.get_mut("resourcePath") {
            Some(path) => *path = format!("users/{user}").into(),
            None => self.json["userId"] = user.into(),
        }
        user.clone_into(&mut self.key);
        self
    }
}

/// An endless mix of user events and, one in ten, admin events. None holds a secret, so each should
/// arrive as it was sent.
pub struct Events {
    rng: Rng,
    users: Vec<String>,
    realm_ids: [String; REALMS.len()],
    time_ms: u64,
}

impl Events {
    /// Events of a few users, so that each key recurs often. The seed is printed.
    pub fn seeded() -> Self {
        Self::new(crate::seed::rng(), 20)
    }

    pub fn new(mut rng: Rng, users: usize) -> Self {
        let users = (0..users).map(|_| uuid(&mut rng)).collect();
        let realm_ids = REALMS.map(|_| uuid(&mut rng));
        Self { rng, users, realm_ids, time_ms: FIRST_TIME_MS }
    }

    pub fn batch(&mut self, count: usize) -> Vec<Event> {
        (0..count).map(|_| self.one()).collect()
    }

    pub fn one(&mut self) -> Event {
        let user = self.rng.usize(..self.users.len());
        let realm = user % REALMS.len();
        let username = format!("{}{user}", NAMES[user % NAMES.len()]);
        let (id, key) = (uuid(&mut self.rng), self.users[user].clone());
        let mut json = match self.rng.u8(..10) {
            0 => self.admin_fields(&key, &username),
            _ => self.user_fields(&key, &username),
        };
        self.time_ms += self.rng.u64(..50);
        json["id"] = id.as_str().into();
        json["time"] = self.time_ms.into();
        json["realmId"] = self.realm_ids[realm].as_str().into();
        json["realmName"] = REALMS[realm].into();
        Event { id, key, json }
    }

    fn user_fields(&mut self, user: &str, username: &str) -> Value {
        let client = CLIENTS[self.rng.usize(..CLIENTS.len())];
        let kind = match self.rng.u8(..10) {
            0 => "LOGIN_ERROR",
            1 => "LOGOUT",
            2..=4 => "LOGIN",
            5..=6 => "CODE_TO_TOKEN",
            _ => "REFRESH_TOKEN",
        };
        let mut fields = json!({
            "type": kind,
            "clientId": client,
            "userId": user,
            "sessionId": uuid(&mut self.rng),
            "ipAddress": self.address(),
            "details": {
                "auth_method": "openid-connect",
                "code_id": uuid(&mut self.rng),
                "consent": "no_consent_required",
                "redirect_uri": format!("https://{client}.example.com/callback"),
                "scope": "openid profile email",
                "username": username,
            },
        });
        if kind == "LOGIN_ERROR" {
            fields["error"] = "invalid_user_credentials".into();
        }
        fields
    }

    fn admin_fields(&mut self, user: &str, username: &str) -> Value {
        let representation = json!({
            "id": user,
            "username": username,
            "email": format!("{username}@example.com"),
            "enabled": self.rng.bool(),
        });
        json!({
            "authDetails": {
                "realmName": "master",
                "clientId": "admin-cli",
                "userId": uuid(&mut self.rng),
                "ipAddress": self.address(),
            },
            "resourceType": "USER",
            "operationType": if self.rng.bool() { "CREATE" } else { "UPDATE" },
            "resourcePath": format!("users/{user}"),
            "representation": representation.to_string(),
        })
    }

    /// From a range that is reserved for documentation.
    fn address(&mut self) -> String {
        format!("203.0.113.{}", self.rng.u8(1..255))
    }
}

/// The body of a `POST /v1/events`.
pub fn ndjson(events: &[Event]) -> Vec<u8> {
    let mut body = Vec::new();
    for event in events {
        serde_json::to_writer(&mut body, &event.json).expect("a value serialises");
        body.push(b'\n');
    }
    body
}

fn uuid(rng: &mut Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
