use auditwire::event::Accepted;
use auditwire::redact::Redactor;
use serde_json::{Value, json};

use crate::{accepted, failed_login, user_update, with};

const MASK: &str = "**********";

fn redactor(spec: Value) -> Result<Redactor, String> {
    Redactor::new(&serde_json::from_value(spec).unwrap(), b"key")
}

fn redact(spec: Value, event: &Value) -> (Value, Accepted) {
    let redacted = redactor(spec).unwrap().apply(&accepted(event)).into_owned();
    (serde_json::from_slice(redacted.event().body).unwrap(), redacted)
}

fn pseudonym(value: &str) -> String {
    let (event, _) = redact(json!({"pseudonymize": ["value"]}), &json!({"type": "X", "value": value}));
    event["value"].as_str().unwrap().to_owned()
}

fn representation(event: &Value) -> Value {
    serde_json::from_str(event["representation"].as_str().unwrap()).unwrap()
}

#[test]
fn a_pseudonym_is_half_of_an_hmac() {
    // printf 10.0.0.7 | openssl dgst -sha256 -hmac key
    assert_eq!(pseudonym("10.0.0.7"), "135d76b0e73d50c691a4a09999eb0ce8");
}

#[test]
fn only_the_named_fields_change() {
    let (event, _) = redact(json!({"drop": ["details.username"], "pseudonymize": ["ipAddress"]}), &failed_login());
    let changes = json!({"ipAddress": pseudonym("10.0.0.7"), "details": {"auth_method": "openid-connect"}});
    assert_eq!(event, with(failed_login(), changes));
    let update = user_update(&json!({"id": "u-1234", "enabled": true}));
    let (event, redacted) = redact(json!({"drop": ["representation", "details.id"]}), &failed_login());
    assert_eq!((event, redacted.event().key), (failed_login(), "u-1234"));
    let (event, redacted) = redact(json!({"drop": ["representation"]}), &update);
    assert_eq!((&event["resourcePath"], event.get("representation")), (&json!("users/u-1234"), None));
    assert_eq!(redacted.event().key, "u-1234");
}

#[test]
fn a_user_has_one_pseudonym_in_fields_paths_representations_and_keys() {
    let (spec, user) = (json!({"pseudonymize": ["userId"]}), pseudonym("u-1234"));
    let (login, redacted) = redact(spec.clone(), &failed_login());
    assert_eq!((login["userId"].as_str(), redacted.event().key), (Some(&*user), &*user));

    let update = with(
        user_update(&json!({"id": "u-1234"})),
        json!({"resourcePath": "users/u-1234/groups/g", "resourceId": "u-1234"}),
    );
    let (event, redacted) = redact(spec, &update);
    assert_eq!((redacted.event().key, redacted.event().event_type), (&*user, "USER_UPDATE"));
    assert_eq!(event["resourcePath"], format!("users/{user}/groups/g"));
    assert_eq!((&event["resourceId"], representation(&event)), (&json!(user), json!({"id": user})));
    assert_eq!(event["authDetails"]["userId"], pseudonym("u-admin"));
}

#[test]
fn a_dropped_value_is_no_key_or_name() {
    let (_, redacted) = redact(json!({"drop": ["userId"]}), &failed_login());
    assert_eq!(redacted.event().key, "web");
    let by_name = with(failed_login(), json!({"realmId": "shop"}));
    let (_, redacted) = redact(json!({"drop": ["userId", "clientId", "realmName"]}), &by_name);
    assert_eq!([redacted.event().key, redacted.event().client, redacted.event().realm], [MASK, "", MASK]);

    let creation =
        json!({"operationType": "CREATE", "resourceType": "REALM", "realmName": "master", "resourcePath": "acme"});
    let (_, redacted) = redact(json!({"pseudonymize": ["realmName"]}), &creation);
    assert_eq!([redacted.event().realm, redacted.event().key], [&pseudonym("acme"); 2]);
}

#[test]
fn an_admins_redacted_client_is_no_name() {
    let update = user_update(&json!({}));
    for (spec, client) in [
        (json!({"pseudonymize": ["authDetails.ipAddress"]}), "c0".to_owned()),
        (json!({"pseudonymize": ["authDetails.clientId"]}), pseudonym("c0")),
        (json!({"pseudonymize": ["authDetails"]}), pseudonym("c0")),
        (json!({"drop": ["clientId"]}), String::new()),
        (json!({"drop": ["authDetails"]}), String::new()),
    ] {
        assert_eq!(redact(spec.clone(), &update).1.event().client, client, "{spec}");
    }
}

#[test]
fn any_choice_of_an_objects_fields_can_be_dropped() {
    let names = ["a", "b", "c"];
    for choice in 1..8 {
        let is_dropped = |place: &usize| choice & (1 << place) != 0;
        let dropped: Vec<_> = (0..3).filter(is_dropped).map(|place| names[place]).collect();
        let kept = Value::from_iter((0..3).filter(|place| !is_dropped(place)).map(|place| (names[place], true)));
        for written in [r#"{"a":true,"b":true,"c":true}"#, r#" { "a" : true , "\u0062":true, "c":true } "#] {
            let details: Value = serde_json::from_str(written).unwrap();
            let event = json!({"type": "X", "details": details, "representation": written});
            let (event, _) = redact(json!({"drop": dropped}), &event);
            assert_eq!([&event["details"], &representation(&event)], [&kept; 2], "{written} without {dropped:?}");
        }
    }
}

#[test]
fn a_detail_is_found_wherever_keycloak_puts_it() {
    let spec = json!({"drop": ["details.email", "details.first_name"], "pseudonymize": ["attributes.phone"]});
    let details = json!({
        "updated_email": "ada@example.com", "previous_email": "old@example.com", "updated_first_name": "Ada",
        "username": "Ada@Example.com", "redirect_uri": "https://shop/?hint=ada%40example.com&from=canada",
        "verify_email": "kept",
    });
    let login = with(failed_login(), json!({"details": details, "userId": "f:ldap:ada@example.com"}));
    let (event, redacted) = redact(spec.clone(), &login);
    let uri = format!("https://shop/?hint={MASK}&from=canada");
    assert_eq!(event["details"], json!({"username": MASK, "redirect_uri": uri, "verify_email": "kept"}));
    assert_eq!(redacted.event().key, format!("f:ldap:{MASK}"));

    let user = json!({"username": "é@example.com", "email": "é@example.com", "firstName": "Bo", "attributes": {"phone": ["+49 1", 4915]}});
    let (event, _) = redact(spec, &user_update(&user));
    let phones = [pseudonym("+49 1"), pseudonym("4915")];
    assert_eq!(representation(&event), json!({"username": MASK, "attributes": {"phone": phones}}));
}

#[test]
fn a_copy_is_found_however_it_is_escaped() {
    for (value, written) in [("o'ada", r"o\u0027ada"), ("a/da", r"a\/da"), ("a\"da", r#"a\"da"#)] {
        let changes = json!({"details": {"name": value}, "representation": format!(r#"{{"note":"{written}"}}"#)});
        let (event, _) = redact(json!({"drop": ["details.name"]}), &with(user_update(&json!({})), changes));
        assert_eq!(representation(&event), json!({"note": MASK}));
    }
}

#[test]
fn a_very_long_or_short_value_is_a_copy_only_as_a_whole() {
    for value in ["long ".repeat(100), "en".into()] {
        let details = json!({"name": value, "copy": value, "longer": format!("{value}-GB")});
        let (event, _) = redact(json!({"drop": ["details.name"]}), &with(failed_login(), json!({"details": details})));
        assert_eq!(event["details"], json!({"copy": MASK, "longer": details["longer"]}));
    }
}

#[test]
fn a_representation_that_is_cut_off_is_masked_if_it_may_hold_the_field() {
    let cut_off = |text: &str| {
        let update = with(user_update(&json!({})), json!({"representation": text}));
        redact(json!({"drop": ["details.email"]}), &update).0["representation"].take()
    };
    assert_eq!(cut_off(r#"{"email":"ada@exam"#), MASK);
    assert_eq!(cut_off(r#"{"name":"l", "enabled":tr"#), r#"{"name":"l", "enabled":tr"#);
}

#[test]
fn json_that_is_cut_off_after_a_name_does_not_hide_later_fields() {
    let event = with(failed_login(), json!({"details": {"a": r#"{"b":"#}}));
    let (_, redacted) = redact(json!({"pseudonymize": ["userId"]}), &event);
    assert_eq!(redacted.event().key, pseudonym("u-1234"));
}

#[test]
fn nobody_hides_keycloaks_facts_by_typing_them_as_a_user_name() {
    for typed in
        ["10.0.0.7", "10", "shop", "web", "u-1234", "e1", "LOGIN_ERROR", "invalid_user_credentials", "{}", "[1]"]
    {
        let login = with(failed_login(), json!({"details": {"username": typed}}));
        let (event, redacted) = redact(json!({"pseudonymize": ["details.username"]}), &login);
        assert_eq!(event, with(login, json!({"details": {"username": pseudonym(typed)}})));
        assert_eq!([redacted.event().realm, redacted.event().client, redacted.event().key], ["shop", "web", "u-1234"]);
    }
}

#[test]
fn nobody_hides_what_an_admin_changed_by_their_choice_of_name() {
    const ID: &str = "5f0c2c1e-8a3b-4d6e-9c1f-0b7a6d5e4c3b";
    for name in [ID, &ID[..8], &ID[9..18], "users"] {
        let update =
            with(user_update(&json!({"id": ID, "firstName": name})), json!({"resourcePath": format!("users/{ID}")}));
        let (event, redacted) = redact(json!({"drop": ["details.first_name"]}), &update);
        assert_eq!((&event["resourcePath"], redacted.event().key), (&update["resourcePath"], ID));
        assert_eq!(representation(&event), json!({"id": ID}));
    }
    let update =
        with(user_update(&json!({"id": ID})), json!({"resourcePath": format!("groups/{ID}"), "resourceId": ID}));
    let (event, _) = redact(json!({"drop": ["resourceId"]}), &update);
    assert!(!event.to_string().contains(ID), "{event}");
}

#[test]
fn an_admins_name_is_not_sought_in_the_roles_that_they_grant() {
    let roles = json!([{"name": "realm-admin"}, {"name": "admin"}]);
    let grant = with(user_update(&roles), json!({"actor": {"username": "admin"}}));
    let (event, _) = redact(json!({"pseudonymize": ["details.username"]}), &grant);
    assert_eq!((&event["actor"]["username"], representation(&event)), (&json!(pseudonym("admin")), roles));
}

#[test]
fn a_value_that_looks_like_json_is_pseudonymized_whole() {
    for value in [r#"{"ada@example.com":null}"#, "[]"] {
        assert!(pseudonym(value).len() == 32 && pseudonym(value).bytes().all(|byte| byte.is_ascii_hexdigit()));
    }
}

#[test]
fn what_says_which_event_it_is_cannot_be_named() {
    for field in ["id", "time", "type", "operationType", "audit.source"] {
        assert!(redactor(json!({"drop": ["ipAddress", field]})).is_err_and(|error| error.starts_with("drop[1]")));
    }
}

#[test]
fn no_copy_of_any_value_survives_and_nothing_else_changes() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || {
        let parts: Vec<_> = (0..random.usize(2..6))
            .map(|_| random.choice(["q", "qq", "z", "ü", "\"q", "z.z", "z@z"]).unwrap())
            .collect();
        format!("{}{}", parts.join("-"), "-z".repeat(random.choice([0, 0, 0, 100]).unwrap()))
    };
    for count in 1..60 {
        let emails: Vec<_> = (0..count).map(|_| word()).collect();
        let notes: Vec<_> =
            emails.iter().map(|email| json!({"note": format!("to {} now", email.to_ascii_uppercase())})).collect();
        let users: Vec<_> = emails.iter().map(|email| json!({"email": email})).collect();
        let (event, _) = redact(json!({"pseudonymize": ["email"]}), &user_update(&json!([notes, users])));
        for (email, note) in emails.iter().zip(representation(&event)[0].as_array().unwrap()) {
            assert_eq!(note["note"], format!("to {} now", pseudonym(email)), "{email}");
        }
    }
}
