//! Credentials that pass through Keycloak's admin API stay out of the output, the spool and the log.

use auditwire_tests::keycloak::Client;
use auditwire_tests::ports;
use serde_json::{Value, json};

use crate::audited::{Audited, contents, of_type, representation, text, types};

const MASK: &str = "**********";

/// A realm whose admin events carry representations.
struct Realm {
    name: &'static str,
    audited: &'static Audited,
    client: Client,
}

impl Realm {
    async fn create(name: &'static str) -> Self {
        let audited = Audited::shared().await;
        let client = audited.keycloak.client();
        client.create_realm_with(name, json!({"adminEventsDetailsEnabled": true})).await;
        Self { name, audited, client }
    }

    fn path(&self, rest: &str) -> String {
        format!("/{}{rest}", self.name)
    }

    /// Checks that exactly these events arrived, with none of the secrets, and returns them.
    async fn arrived_without(&self, expected: &[&str], secrets: &[&str]) -> Vec<Value> {
        let events = self.audited.settled_in(self.name).await;
        assert_eq!(types(&events), expected);
        let dispatcher = &self.audited.dispatcher;
        let spool = contents(&dispatcher.data());
        assert!(spool.contains(text(&events[0]["id"])), "the spool can be searched as text");
        for (place, written) in [("output", dispatcher.stdout()), ("spool", spool), ("log", dispatcher.stderr())] {
            for secret in secrets {
                // A part is enough, and survives any escaping of a long key's line breaks.
                let part = &secret[secret.len().saturating_sub(40)..];
                let leak = written.lines().find(|line| line.contains(part));
                assert_eq!(leak, None, "{secret} is in the {place}");
            }
        }
        events
    }
}

#[tokio::test]
async fn user_passwords() {
    let realm = Realm::create("passwords").await;
    let user = realm.client.create_user(realm.name, "ada", "first-secret-pw").await;
    let user = realm.path(&format!("/users/{user}"));
    realm.client.put(&format!("{user}/reset-password"), json!({"type": "password", "value": "second-secret-pw"})).await;
    realm.client.login(realm.name, "ada", "second-secret-pw").await;
    realm.client.fail_login(realm.name, "ada", "mistyped-secret-pw").await;
    let imported = json!({"username": "bob", "credentials": [{"type": "password", "value": "imported-secret-pw"}]});
    realm.client.post(&realm.path("/partialImport"), json!({"users": [imported]})).await;

    let expected = ["USER_CREATE", "USER_ACTION", "LOGIN", "LOGIN_ERROR", "USER_CREATE"];
    let events = realm.arrived_without(&expected, &["secret-pw"]).await;
    assert_eq!(representation(&events[0])["username"], "ada");
    assert_eq!(representation(&events[4])["username"], "bob");
}

#[tokio::test]
async fn client_secrets_and_registration_tokens() {
    let realm = Realm::create("clients").await;
    let attributes =
        json!({"client.secret.rotated": "rotated-client-s3cret", "client.secret.creation.time": "1700000000"});
    let settings = json!({"clientId": "batch", "secret": "chosen-client-s3cret", "attributes": attributes});
    let id = realm.client.post(&realm.path("/clients"), settings).await.id;
    let client = realm.path(&format!("/clients/{id}"));
    let regenerated = realm.client.post(&format!("{client}/client-secret"), json!({})).await.json;
    let registration = realm.client.post(&format!("{client}/registration-access-token"), json!({})).await.json;
    let initial = realm.client.post(&realm.path("/clients-initial-access"), json!({"count": 1})).await.json;

    let expected = ["CLIENT_CREATE", "CLIENT_ACTION", "CLIENT_ACTION", "CLIENT_INITIAL_ACCESS_MODEL_CREATE"];
    let secrets = [
        "client-s3cret",
        text(&regenerated["value"]),
        text(&registration["registrationAccessToken"]),
        text(&initial["token"]),
    ];
    let events = realm.arrived_without(&expected, &secrets).await;
    assert_eq!(representation(&events[0])["secret"], MASK);
    assert_eq!(representation(&events[0])["attributes"]["client.secret.creation.time"], "1700000000");
    assert_eq!(representation(&events[2])["clientId"], "batch");
}

#[tokio::test]
async fn generated_client_keys() {
    let realm = Realm::create("keys").await;
    let id = realm.client.post(&realm.path("/clients"), json!({"clientId": "signer"})).await.id;
    let client = realm.path(&format!("/clients/{id}"));
    let generated = realm.client.post(&format!("{client}/certificates/jwt.credential/generate"), json!({})).await.json;
    let key = text(&generated["privateKey"]);
    realm.client.put(&client, json!({"attributes": {"saml.signing.private.key": key}})).await;

    let events = realm.arrived_without(&["CLIENT_CREATE", "CLIENT_ACTION", "CLIENT_UPDATE"], &[key]).await;
    assert_eq!(representation(&events[1])["certificate"], generated["certificate"]);
    assert_eq!(representation(&events[2])["attributes"]["saml.signing.private.key"], MASK);
}

#[tokio::test]
async fn credentials_for_other_servers() {
    let realm = Realm::create("servers").await;
    // Keycloak only stores these addresses.
    let nowhere = ports::free_address();
    let provider = json!({"alias": "partner", "providerId": "oidc", "config": {
        "clientId": "us",
        "clientSecret": "idp-server-s3cret",
        "authorizationUrl": format!("https://{nowhere}/auth"),
        "tokenUrl": format!("https://{nowhere}/token"),
    }});
    realm.client.post(&realm.path("/identity-provider/instances"), provider).await;
    let ldap = json!({"name": "ldap", "providerId": "ldap", "providerType": "org.keycloak.storage.UserStorageProvider", "config": {
        "enabled": ["false"],
        "editMode": ["READ_ONLY"],
        "connectionUrl": [format!("ldap://{nowhere}")],
        "bindDn": ["cn=reader"],
        "bindCredential": ["ldap-server-s3cret"],
    }});
    realm.client.post(&realm.path("/components"), ldap).await;
    let smtp = json!({"host": "127.0.0.1", "from": "a@example.com", "auth": "true", "user": "mailer", "password": "smtp-server-s3cret"});
    realm.client.put(&realm.path(""), json!({"smtpServer": smtp})).await;
    let steps = realm.client.get(&realm.path("/authentication/flows/registration/executions")).await;
    let mut steps = steps.as_array().expect("a list").iter();
    let captcha = steps.find(|step| step["providerId"] == "registration-recaptcha-action").expect("a captcha step");
    let settings = json!({"alias": "captcha", "config": {"site.key": "public", "secret.key": "captcha-server-s3cret"}});
    realm
        .client
        .post(&realm.path(&format!("/authentication/executions/{}/config", text(&captcha["id"]))), settings)
        .await;

    let expected = ["IDENTITY_PROVIDER_CREATE", "COMPONENT_CREATE", "REALM_UPDATE", "AUTHENTICATOR_CONFIG_CREATE"];
    let events = realm.arrived_without(&expected, &["server-s3cret"]).await;
    assert_eq!(representation(&events[0])["config"]["clientId"], "us");
    assert_eq!(representation(&events[1])["config"]["bindDn"][0], "cn=reader");
    assert_eq!(representation(&events[2])["smtpServer"]["user"], "mailer");
    assert_eq!(representation(&events[3])["config"], json!({"site.key": "public", "secret.key": MASK}));
}

#[tokio::test]
async fn a_whole_realm_keeps_its_harmless_look_alikes() {
    let realm = Realm::create("harmless").await;
    // Every setting that Keycloak has, and no secret among them.
    let mut settings = realm.client.get(&realm.path("")).await;
    settings["resetPasswordAllowed"] = true.into();
    realm.client.put(&realm.path(""), settings.clone()).await;

    let events = realm.audited.settled_in(realm.name).await;
    let update = representation(of_type(&events, "REALM_UPDATE").next().expect("the update"));
    assert!(text(&update["passwordPolicy"]).contains("hashIterations"));
    for (name, value) in settings.as_object().expect("an object") {
        assert_eq!(&update[name], value, "{name}");
    }
}
