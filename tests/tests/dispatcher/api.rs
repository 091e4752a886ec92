use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::events::{Events, ndjson};
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{config, http, ports, wait};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{auditwire, ids, printed, printed_ids, text, to_stdout};

async fn post(dispatcher: &Dispatcher, content_type: &str, body: impl Into<reqwest::Body>) -> (u16, String) {
    let request = http::client().post(format!("http://{}/v1/events", dispatcher.address()));
    let response = request.header("content-type", content_type).body(body).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn begin_request(dispatcher: &Dispatcher, framing: &str) -> TcpStream {
    let mut stream = TcpStream::connect(dispatcher.address()).await.unwrap();
    let head = format!("POST /v1/events HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\n{framing}\r\n\r\n");
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

async fn status_line(mut stream: impl AsyncReadExt + Unpin) -> String {
    let mut line = [0; 12];
    tokio::time::timeout(wait::PATIENCE, stream.read_exact(&mut line)).await.unwrap().unwrap();
    String::from_utf8(line.into()).unwrap()
}

#[tokio::test]
async fn an_event_arrives_field_for_field_with_its_audit_field_and_no_secret_reaches_the_disk() {
    let mut dispatcher = Dispatcher::new(&[to_stdout("out")]).with_option("--source", "pod-1");
    dispatcher.start().await;
    let event = |password: &str| json!({"id": "e1", "time": 7, "type": "LOGIN_ERROR", "extra": [1], "details": {"password": password}});
    assert_eq!(
        post(&dispatcher, "application/json; charset=utf-8", format!("{:#}", event("hunter2"))).await,
        (200, r#"{"accepted":1}"#.into())
    );

    let mut expected = event("**********");
    expected["audit"] =
        json!({"kind": "User", "type": "LOGIN_ERROR", "risk": "High", "source": "pod-1", "sequence": 1});
    assert_eq!(printed(&dispatcher, "out").await, [expected]);
    let segment = std::fs::read(dispatcher.data().join("log/00000000000000000001.segment")).unwrap();
    let segment = String::from_utf8_lossy(&segment);
    assert!(segment.contains("LOGIN_ERROR") && !segment.contains("hunter2"));
}

#[tokio::test]
async fn each_filter_takes_its_own_events() {
    let cases = [
        (json!({"kinds": ["Admin"]}), vec![3]),
        (json!({"realms": ["sh*"]}), vec![1, 3]),
        (json!({"clients": ["web"], "types": ["LOGIN*"]}), vec![1]),
        (json!({"types": ["LOGIN*", "USER_DELETE"], "excludeTypes": ["*_ERROR"]}), vec![1, 3]),
        (json!({"risk": "High"}), vec![2, 3]),
        (json!({"types": ["LOGI?"]}), vec![]),
    ];
    for (filter, expected) in cases {
        let dispatcher =
            Dispatcher::run(&[config::channel("out", json!({"destination": {"stdout": {}}, "filter": filter}))]).await;
        let events = json!([
            {"type": "LOGIN", "realmName": "shop", "clientId": "web"},
            {"type": "LOGIN_ERROR", "realmName": "staff", "clientId": "webmail"},
            {"operationType": "DELETE", "resourceType": "USER", "realmName": "shop", "resourcePath": "users/1"},
        ]);
        dispatcher.post(events.to_string()).await.unwrap();
        let sequences: Vec<Value> =
            printed(&dispatcher, "out").await.iter().map(|event| event["audit"]["sequence"].clone()).collect();
        assert_eq!(sequences, expected, "{filter}");
    }
}

#[tokio::test]
async fn a_bad_request_is_refused_whole_and_disturbs_nothing() {
    let (dispatcher, mut events) = (Dispatcher::run(&[to_stdout("out")]).await, Events::seeded());
    let mut after_two_good = |bad: &str| [ndjson(&events.batch(2)), bad.into()].concat();
    let huge = json!({"type": "A", "x": "y".repeat(4 << 20)}).to_string();
    for (content_type, body, status, cause) in [
        ("application/x-ndjson", after_two_good("{\"type\": oops}"), 400, "line 3: invalid JSON"),
        ("application/x-ndjson", after_two_good("\n{}"), 400, "line 4: an event needs"),
        ("application/x-ndjson", after_two_good(&huge), 413, "line 3: the event is larger than the limit of 4 MiB"),
        ("application/x-ndjson", vec![b'\n'; (64 << 20) + 1], 413, "limit of 64 MiB"),
        ("text/plain", after_two_good(""), 415, "set Content-Type"),
    ] {
        let answer = post(&dispatcher, content_type, body).await;
        assert!(answer.0 == status && answer.1.contains(cause), "{answer:?}");
    }
    let good = events.batch(3);
    dispatcher.send(&good).await;
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&good));
}

#[tokio::test]
async fn senders_that_stall_or_never_end_are_refused_while_others_are_served() {
    let dispatcher = Dispatcher::run(&[to_stdout("out")]).await;
    assert_eq!(status_line(begin_request(&dispatcher, "content-length: 99999999999").await).await, "HTTP/1.1 413");

    let mut stalled = Vec::new();
    for _ in 0..20 {
        let mut stream = begin_request(&dispatcher, "content-length: 60000000").await;
        stream.write_all(b"{\"type\":\"A\"}\n").await.unwrap();
        stalled.push(stream);
    }
    let good = Events::seeded().batch(3);
    dispatcher.send(&good).await;

    let (answer, mut endless) = begin_request(&dispatcher, "transfer-encoding: chunked").await.into_split();
    let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    for _ in 0..65 {
        endless.write_all(chunk.as_bytes()).await.unwrap();
    }
    assert_eq!(status_line(answer).await, "HTTP/1.1 413");
    for stream in stalled {
        assert_eq!(status_line(stream).await, "HTTP/1.1 408");
    }
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&good));
}

#[tokio::test]
async fn a_token_guards_all_but_healthz_and_is_required_off_loopback() {
    let folder = Scratch::new("token");
    let token = folder.write("token", "s3cret\r\n");
    let mut dispatcher = Dispatcher::new(&[to_stdout("out")]).with_option("--token-file", &token);
    dispatcher.spawn();
    let get = async |path: &str, token: &str| {
        let response =
            http::client().get(format!("http://{}{path}", dispatcher.address())).bearer_auth(token).send().await;
        response.map(|response| response.status().as_u16())
    };
    assert_eq!(wait::for_ok("an answer", async || get("/healthz", "").await).await, 200);
    assert_eq!([get("/v1/status", "s3cre").await.unwrap(), get("/v1/status", "s3cret").await.unwrap()], [401, 200]);
    assert_eq!(post(&dispatcher, "application/json", "{\"type\":\"A\"}").await.0, 401);
    assert!(dispatcher.cli(&["status", "--token-file", text(&token)]).await.status.success());

    let everywhere = format!("0.0.0.0:{}", ports::free_port());
    let ended =
        auditwire(&["run", "-f", text(folder.path()), "--data", text(&folder.join("data")), "--listen", &everywhere])
            .await;
    assert!(ended.code == Some(1) && ended.stderr.contains("--token-file"), "{}", ended.stderr);
}
