//! What a release stored must open whole in every later one. The fixtures are never regenerated.

use std::process::Command;

use auditwire_tests::scratch::Scratch;
use auditwire_tests::{config, paths};
use serde_json::Value;

use crate::{auditwire, text, to_stdout};

#[tokio::test]
async fn format_1_opens_whole() {
    let (fixture, folder) = (paths::repository().join("tests/fixtures/format-1"), Scratch::new("format-1"));
    assert!(Command::new("cp").arg("-r").arg(fixture.join(".")).arg(folder.path()).status().unwrap().success());
    let (data, inbox) = (folder.join("data"), folder.join("inbox"));
    let lines = |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let expected = |name| lines(&std::fs::read_to_string(fixture.join(name)).unwrap());

    assert_eq!(
        lines(&auditwire(&["dlq", "show", "--data", text(&data)]).await.stdout),
        expected("dead-letters.ndjson")
    );

    let channels = folder.write("channels.json", config::list(&[to_stdout("audit")]));
    let drain = auditwire(&[
        "drain",
        "-f",
        text(&channels),
        "--data",
        text(&data),
        "--inbox",
        text(&inbox),
        "--source",
        "new-pod",
    ])
    .await;
    assert_eq!(drain.code, Some(3), "{}", drain.stderr);
    let by_id = |mut events: Vec<Value>| {
        events.sort_by_key(|event| event["id"].to_string());
        events
    };
    assert_eq!(by_id(lines(&drain.stdout)), by_id(expected("delivered.ndjson")));
}
