use auditwire::intake::{MAX_DEPTH, MAX_EVENT_BYTES, Problem, read_request};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{NOW, events, seeded, stored};

const FIRST: &str = r#"{"id":"1","time":5,"type":"LOGIN","details":{"username":"zoë 😀","n":[1.50,1e400,123456789012345678901234567890]}}"#;
const SECOND: &str = r#"{"id":"2","time":6,"type":"NOT_YET_INVENTED","error":null}"#;

fn refusal(body: impl AsRef<[u8]>) -> (usize, Problem) {
    let refusal = read_request(body.as_ref(), NOW).unwrap_err();
    (refusal.line, refusal.problem)
}

#[test]
fn every_way_of_saving_two_events_gives_the_same_records() {
    let clean = read_request(format!("{FIRST}\n{SECOND}\n").as_bytes(), NOW).unwrap();
    assert_eq!(
        events(&clean).iter().map(|event| event.body).collect::<Vec<_>>(),
        [FIRST.as_bytes(), SECOND.as_bytes()]
    );

    let indented = FIRST.replace(",\"", ",\r\n\t\"").replace("\":", "\" : ");
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for body in [
        format!("{FIRST}\n{SECOND}").into_bytes(),
        format!("\u{feff}{FIRST}\r\n{SECOND}\r\n").into_bytes(),
        format!("\n\n{FIRST}\n  \n\n{SECOND}\n\n").into_bytes(),
        format!("{FIRST}\r{SECOND}").into_bytes(),
        format!("[{FIRST},{SECOND}]").into_bytes(),
        format!("[\n  {indented},\n  {SECOND}\n]\n").into_bytes(),
        format!("{indented}\n[{SECOND}]\n[]").into_bytes(),
        utf16(format!("\u{feff}{FIRST}\r\n{SECOND}")),
    ] {
        assert_eq!(read_request(&body, NOW).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&body));
    }
}

#[test]
fn a_missing_null_or_empty_id_and_time_are_filled_in() {
    for json in [r#"{"type":"A"}"#, r#"{"time":null,"type":"A","id":null}"#, r#"{"id":"","type":"A"}"#] {
        let records = read_request(json.as_bytes(), NOW).unwrap();
        let event = events(&records)[0];
        assert_eq!((event.id.len(), event.time), (36, NOW));
        assert_eq!(
            serde_json::from_slice::<Value>(event.body).unwrap(),
            json!({"id": event.id, "time": NOW, "type": "A"})
        );
    }
}

#[test]
fn nul_and_lone_surrogates_are_replaced_and_their_look_alikes_kept() {
    let text_of = |escaped: &str| {
        let body = stored(&format!(r#"{{"type":"A","details":{{"{escaped}":"{escaped}"}}}}"#));
        let (key, value) = serde_json::from_str::<Value>(&body).unwrap()["details"]
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .next()
            .unwrap();
        assert_eq!(value, key);
        key
    };
    assert_eq!(text_of(r"a\u0000b"), "a\u{fffd}b");
    assert_eq!(text_of(r"\ud83d \uDE00 \ud83d\ud83d\ude00"), "\u{fffd} \u{fffd} \u{fffd}😀");
    assert_eq!(text_of(r"\\u0000 \\\u0000"), "\\u0000 \\\u{fffd}");
}

#[test]
fn a_senders_audit_field_cannot_shadow_ours() {
    assert_eq!(
        stored(r#"{"id":"1","time":1,"type":"A","\u0061udit":{"risk":"Normal"}}"#),
        r#"{"id":"1","time":1,"type":"A","upstreamAudit":{"risk":"Normal"}}"#
    );
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    assert!(matches!(refusal(format!("{FIRST}\r\n\r\n{{\"type\": 'A'}}\n{SECOND}")), (3, Problem::Syntax(_))));
    assert!(matches!(refusal(format!("{FIRST}\n{{\"type\":\"A\"\n")), (2, Problem::Syntax(_))));
    assert_eq!(refusal(format!("[{FIRST},\n7]")), (2, Problem::NotAnObject));
    assert_eq!(refusal(format!("{FIRST}\n{{}}")), (2, Problem::NoType));
    assert_eq!(refusal(r#"{"type":"A","userId":7}"#), (1, Problem::NotText("userId")));
    assert_eq!(refusal(r#"{"type":"A","time":"yesterday"}"#), (1, Problem::Time));
    assert_eq!(refusal([FIRST.as_bytes(), b"\n{\"type\":\"caf\xe9\"}"].concat()), (2, Problem::Encoding));
}

#[test]
fn limits_are_exact() {
    let nested = |depth| format!(r#"{{"type":"A","x":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(read_request(nested(MAX_DEPTH).as_bytes(), NOW).is_ok());
    assert_eq!(refusal(nested(MAX_DEPTH + 1)), (1, Problem::TooDeep));
    assert_eq!(refusal(nested(1_000_000)), (1, Problem::TooDeep));
    assert!(read_request("[".repeat(1_000_000).as_bytes(), NOW).is_err());

    let sized = |bytes| format!(r#"{{"type":"A","x":"{}"}}"#, "y".repeat(bytes - 19));
    assert!(read_request(sized(MAX_EVENT_BYTES).as_bytes(), NOW).is_ok());
    assert_eq!(refusal(format!("{FIRST}\n{}", sized(MAX_EVENT_BYTES + 1))), (2, Problem::EventTooLarge));
}

#[test]
fn text_that_only_looks_like_json_never_costs_the_event() {
    for username in ["{".repeat(500), "[".repeat(500), "{\"a\":".into(), "[1] or [2]".into(), "{ \"a\" : 1 }".into()] {
        let event = json!({"id": "1", "time": 1, "type": "LOGIN_ERROR", "details": {"username": username}});
        assert_eq!(crate::stored_value(&event), event);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_mangled_request_is_refused_or_stored_as_valid_json(changes in prop::collection::vec((0..400_usize, any::<u8>()), 1..4)) {
        let mut body = format!("[{FIRST},{}]", json!({"operationType": "X", "representation": "{\"secret\":\"\\u0000\"}"})).into_bytes();
        let length = body.len();
        changes.into_iter().for_each(|(at, byte)| body[at % length] = byte);
        if let Ok(records) = read_request(&body, NOW) {
            for event in events(&records) {
                prop_assert!(serde_json::from_slice::<&serde_json::value::RawValue>(event.body).is_ok());
                prop_assert!(!event.body.contains(&b'\n'));
            }
        }
    }
}
