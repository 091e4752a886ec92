use auditwire_tests::config;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::events::Events;
use auditwire_tests::receiver::{Receiver, Reply};
use auditwire_tests::scratch::Scratch;
use serde_json::Value;

use crate::metrics::choosy_receiver;
use crate::{auditwire, text, to_receiver};

const AWKWARD_ID: &str = "bad\u{1b}[2J";

/// A dispatcher whose channel `hook` has delivered one event and dead-lettered `bad-1` and [`AWKWARD_ID`].
async fn with_two_dead_letters() -> (Dispatcher, Receiver) {
    let (receiver, mut events) = (choosy_receiver().await, Events::seeded());
    let dispatcher = Dispatcher::run(&[to_receiver("hook", &receiver)]).await;
    dispatcher.send(&[events.one().with_id("bad-1"), events.one(), events.one().with_id(AWKWARD_ID)]).await;
    dispatcher.wait_for("hook", "two dead letters", |status| (status.delivered, status.dead_letters) == (1, 2)).await;
    (dispatcher, receiver)
}

async fn dlq(dispatcher: &Dispatcher, arguments: &[&str]) -> String {
    let output = dispatcher.cli(&[&["dlq"], arguments].concat()).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn dead_letters_outlive_a_crash_and_are_listed_shown_replayed_and_purged() {
    let (mut dispatcher, receiver) = with_two_dead_letters().await;
    dispatcher.kill();
    dispatcher.start().await;
    let list = dlq(&dispatcher, &["list"]).await;
    assert!(
        list.lines().count() == 3 && list.contains("answered 400 Bad Request") && !list.contains('\u{1b}'),
        "{list}"
    );
    let shown: Value = serde_json::from_str(&dlq(&dispatcher, &["show", "hook", "--id", "bad-1"]).await).unwrap();
    assert_eq!((&shown["event"]["id"], &shown["event"]["audit"]["sequence"]), (&"bad-1".into(), &1.into()));
    assert!(shown["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert!(!dispatcher.cli(&["dlq", "purge", "hok"]).await.status.success());

    // What is still rejected comes back.
    assert_eq!(dlq(&dispatcher, &["replay"]).await, "2 queued for delivery\n");
    dispatcher.wait_for("hook", "them to come back", |status| (status.pending, status.dead_letters) == (0, 2)).await;

    receiver.script(|_| Reply::status(200));
    dlq(&dispatcher, &["replay", "hook", "--id", "bad-1"]).await;
    dispatcher
        .wait_for("hook", "the replay", |status| (status.delivered, status.pending, status.dead_letters) == (2, 0, 1))
        .await;
    assert_eq!(receiver.events().last(), Some(&shown["event"]));

    assert_eq!(dlq(&dispatcher, &["purge", "hook"]).await, "1 deleted\n");
    let status = &dispatcher.status().await["channels"][0];
    assert_eq!((&status["deadLetters"], &status["purged"]), (&0.into(), &1.into()));
}

#[tokio::test]
async fn a_stopped_dispatchers_dead_letters_are_replayed_by_a_drain() {
    let (mut dispatcher, receiver) = with_two_dead_letters().await;
    let (data, folder) = (dispatcher.data(), Scratch::new("drain"));
    let on_folder = async |action| auditwire(&["dlq", action, "--data", text(&data), "-o", "json"]).await;
    assert!(on_folder("list").await.stderr.contains("in use"));
    dispatcher.terminate().await;

    let channels = folder.write("channels.json", config::list(&[to_receiver("hook", &receiver)]));
    let drain = async || auditwire(&["drain", "-f", text(&channels), "--data", text(&data)]).await.code;
    assert_eq!(drain().await, Some(3));
    let listed: Value = serde_json::from_str(&on_folder("list").await.stdout).unwrap();
    assert_eq!(listed["deadLetters"][1]["id"], AWKWARD_ID);

    receiver.script(|_| Reply::status(200));
    assert_eq!(on_folder("replay").await.code, Some(0));
    assert_eq!((drain().await, receiver.events().len()), (Some(0), 3));
}

#[tokio::test]
async fn an_annotation_replays_what_died_before_its_time() {
    let (dispatcher, receiver) = with_two_dead_letters().await;
    receiver.script(|_| Reply::status(200));
    let mut channel = to_receiver("hook", &receiver);
    channel["metadata"]["annotations"]["auditwire.dev/purge-dead-letters"] = "2020-01-01T00:00:00Z".into();
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(1);
    channel["metadata"]["annotations"]["auditwire.dev/replay-dead-letters"] = soon.to_string().into();
    dispatcher.configure(&[channel]);
    dispatcher.wait_for("hook", "the replay", |status| (status.delivered, status.dead_letters) == (3, 0)).await;
}
