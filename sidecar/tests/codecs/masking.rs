use auditwire::intake::read_request;
use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{seeded, stored, stored_value};

const MASK: &str = "**********";
const SECRET_NAMES: [&str; 20] = [
    "password",
    "Password",
    "secret",
    "clientSecret",
    "client_secret",
    "authTokenClientSecret",
    "client.secret.rotated",
    "registrationAccessToken",
    "bindCredential",
    "credentials",
    "secretData",
    "credentialData",
    "hashedSaltedValue",
    "salt",
    "privateKey",
    "saml.signing.private.key",
    "keystorePassword",
    "secret.key",
    "API_KEY",
    "token",
];
const HARMLESS_NAMES: [&str; 13] = [
    "passwordPolicy",
    "age_of_refresh_token",
    "resetPasswordAllowed",
    "client.secret.creation.time",
    "secretSize",
    "requiredCredentials",
    "resetCredentialsFlow",
    "credential_type",
    "token_id",
    "refresh_token_type",
    "access.token.lifespan",
    "publicKey",
    "value",
];

fn admin_event(path: &str, representation: &str) -> Value {
    json!({"id": "1", "time": 1, "operationType": "UPDATE", "resourceType": "USER", "representation": representation, "resourcePath": path})
}

fn masked(path: &str, representation: &str) -> String {
    stored_value(&admin_event(path, representation))["representation"].as_str().unwrap().to_owned()
}

#[test]
fn a_value_is_masked_when_its_label_or_its_path_says_credential() {
    assert_eq!(
        masked("x", r#"{"value":"hunter2","type":"password"}"#),
        format!(r#"{{"value":"{MASK}","type":"password"}}"#)
    );
    assert_eq!(
        masked("x", r#"[{"name":"smtp.password","value":["a"]}]"#),
        format!(r#"[{{"name":"smtp.password","value":"{MASK}"}}]"#)
    );
    assert_eq!(masked("users/1/reset-password", r#"{"value":"hunter2"}"#), format!(r#"{{"value":"{MASK}"}}"#));
    assert_eq!(masked("clients/1/client-secret/rotated", r#"{"value":"hunter2"}"#), format!(r#"{{"value":"{MASK}"}}"#));
    assert_eq!(masked("users/1", r#"{"type": "phone", "value": "555"}"#), r#"{"type": "phone", "value": "555"}"#);
}

#[test]
fn shapes_switches_and_vault_references_are_kept() {
    let representation = r#"{"bindCredential":["x"],"pin_password":1234,"storeToken":true,"use_refresh_token":"false","secret":"${vault.a}","password":null}"#;
    let expected = representation.replace("\"x\"", &format!("\"{MASK}\"")).replace("1234", &format!("\"{MASK}\""));
    assert_eq!(masked("x", representation), expected);
}

#[test]
fn credentials_inside_a_url_are_masked_and_the_rest_kept() {
    for url in [
        "ldaps://cn=admin:hunter2@host:636/dc=a",
        "https://host/cb?state=1&access_token=hunter2&next=/a@b:c#id_token=hunter2",
        "jdbc:sqlserver://host:1433;user=a;password=hunter2;encrypt=true",
        "https://user@host:8443/token?response_type=id_token&token_id=1",
    ] {
        let representation = json!({"url": url}).to_string();
        assert_eq!(masked("x", &representation), representation.replace("hunter2", MASK));
    }
}

#[test]
fn escapes_repeats_and_cuts_do_not_hide_a_secret() {
    for representation in [
        r#"{"pass\u0077ord":"hunter2"}"#,
        r#"{"password":"hunter2","password":""}"#,
        r#"{"a":"\ud800","password":"hunter2"}"#,
        r#" {"username":"a","password":"hunter2"#,
        r#"{"password":"hunter2"} trailing"#,
        &format!("{}{{\"password\":\"hunter2\"}}{}", "[".repeat(100), "]".repeat(100)),
    ] {
        assert!(!stored(&admin_event("x", representation).to_string()).contains("hunter2"), "{representation}");
    }
}

fn harmless() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[^\0]{0,12}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((prop::sample::select(&HARMLESS_NAMES[..]), inner.clone()), 0..4)
                .prop_map(Value::from_iter),
            inner.prop_map(|value| value.to_string().into()),
        ]
    })
}

/// The same JSON with white space between some tokens, and some letters of names written as escapes.
fn loosely(value: &Value, rng: &mut Rng) -> String {
    let blank = |rng: &mut Rng| ["", "", "", " ", "\r\n\t"][rng.usize(..5)];
    let (brackets, parts): (_, Vec<_>) = match value {
        Value::Array(items) => (["[", "]"], items.iter().map(|item| loosely(item, rng)).collect()),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                let letter =
                    |letter| if rng.u8(..20) == 0 { format!("\\u{letter:04x}") } else { char::from(letter).into() };
                let name: String = name.bytes().map(letter).collect();
                format!("{}\"{name}\"{}:{}", blank(rng), blank(rng), loosely(value, rng))
            };
            (["{", "}"], fields.iter().map(field).collect())
        }
        _ => return format!("{}{value}{}", blank(rng), blank(rng)),
    };
    format!("{}{}{}{}{}{}", blank(rng), brackets[0], parts.join(","), blank(rng), brackets[1], blank(rng))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_event_without_secrets_is_stored_byte_for_byte(details in harmless()) {
        let event = json!({"id": "1", "time": 1, "type": "A", "details": details}).to_string();
        prop_assert_eq!(stored(&event), event);
    }

    #[test]
    fn white_space_and_escaped_names_change_nothing_that_is_stored(before in harmless(), after in harmless(), seed: u64) {
        let secrets = json!({"a": before, "password": "x", "url": "a://b:c@d", "z": {"type": "otp", "value": 1, "z": after}});
        let event = json!({"id": "1", "time": 1, "type": "A", "details": secrets});
        let (loose, compact) = (loosely(&event, &mut Rng::with_seed(seed)), event.to_string());
        prop_assert_eq!(read_request(loose.as_bytes(), 0).unwrap(), read_request(compact.as_bytes(), 0).unwrap());
    }

    #[test]
    fn a_secret_at_any_depth_is_masked_and_nothing_else_changes(
        name in prop::sample::select(&SECRET_NAMES[..]),
        secret in "S[^\0]{0,12}",
        wrappers in prop::collection::vec((0..3, harmless()), 0..5),
    ) {
        let event_with = |value: &str| {
            let wrap = |inner: Value, (wrapper, neighbour): &(i32, Value)| match wrapper {
                0 => json!({"before": neighbour, "config": inner}),
                1 => json!([inner, neighbour]),
                _ => json!({"text": inner.to_string()}),
            };
            json!({"id": "1", "time": 1, "type": "A", "details": wrappers.iter().fold(json!({name: value}), wrap)})
        };
        prop_assert_eq!(stored_value(&event_with(&secret)), event_with(MASK));
    }
}
