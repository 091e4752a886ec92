//! Stopping, draining and supervising.

use std::process::Command;

use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::events::Events;
use auditwire_tests::ledger::{self, Faults, Ledger};
use auditwire_tests::process::Process;
use auditwire_tests::receiver::{Receiver, Reply};
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{config, paths};
use rustix::process::{Pid, Signal, kill_process};

use crate::{auditwire, suspended, text, to_receiver, to_stdout};

#[tokio::test]
async fn a_stop_delivers_what_it_can_and_is_not_held_up_for_ever_by_the_rest() {
    let (working, hung) = (Receiver::http().await, Receiver::http().await);
    hung.script(|_| Reply::Hang);
    let mut slow = to_receiver("slow", &working);
    slow["spec"]["delivery"]["maxEventsPerSecond"] = 20.into();
    let mut dispatcher = Dispatcher::new(&[slow, to_receiver("hung", &hung)]).with_option("--shutdown-timeout", "15s");
    dispatcher.start().await;
    let sent = Events::seeded().batch(20);
    dispatcher.send(&sent).await;
    assert!(dispatcher.terminate().await.success());
    assert_eq!(working.events().len(), 20);

    hung.script(|_| Reply::status(200));
    dispatcher.start().await;
    dispatcher.wait_for("hung", "to drain", |status| status.pending == 0).await;
    for receiver in [working, hung] {
        assert_eq!(Ledger::of(&sent).check(receiver.events().iter().map(ledger::id)), Faults::default());
    }
}

#[tokio::test]
async fn a_stop_does_not_wait_for_the_next_probe_to_try_again() {
    let receiver = Receiver::http().await;
    receiver.script(|_| Reply::status(503));
    let mut channel = to_receiver("hook", &receiver);
    channel["spec"]["delivery"]["retry"] = serde_json::json!({"retries": 0, "interval": "1h", "maxInterval": "1h"});
    let mut dispatcher = Dispatcher::run(&[channel]).await;
    dispatcher.send(&Events::seeded().batch(1)).await;
    dispatcher.wait_for_state("hook", "Down").await;
    receiver.script(|_| Reply::status(200));
    dispatcher.terminate().await;
    assert_eq!(receiver.events().len(), 1);
}

#[tokio::test]
async fn drain_exits_with_zero_only_when_nothing_is_left() {
    let (receiver, folder) = (Receiver::http().await, Scratch::new("drain"));
    let mut dispatcher = Dispatcher::new(&[suspended("hook")]).with_option("--source", "old-pod");
    dispatcher.start().await;
    let sent = Events::seeded().batch(30);
    dispatcher.send(&sent).await;
    dispatcher.kill();

    let data = dispatcher.data();
    let drain = async |channel, more: &[&str]| {
        let channels = folder.write("channels.json", config::list(&[channel]));
        auditwire(&[&["drain", "-f", text(&channels), "--data", text(&data)], more].concat()).await
    };
    receiver.script(|_| Reply::status(503));
    for (channel, more, why) in [
        (suspended("hook"), &[][..], "30 for hook: Suspended"),
        (to_receiver("hook", &receiver), &["--timeout", "1s"], "30 for hook: "),
        (to_stdout("other"), &[], "30 for hook, which is not in the configuration"),
    ] {
        let ended = drain(channel, more).await;
        assert!(ended.code == Some(1) && ended.stderr.contains(why), "{}", ended.stderr);
    }
    receiver.script(|_| Reply::status(200));
    assert_eq!(drain(to_receiver("hook", &receiver), &[]).await.code, Some(0));
    assert_eq!(Ledger::of(&sent).check(receiver.events().iter().map(ledger::id)), Faults::default());
    assert_eq!(receiver.events()[0]["audit"]["source"], "old-pod");

    let typo = auditwire(&["drain", "-f", text(folder.path()), "--data", text(&folder.join("nowhere"))]).await;
    assert!(typo.code == Some(1) && typo.stderr.contains("holds no spool"));
    let unreadable = auditwire(&["drain", "-f", text(folder.path()), "--data", text(&folder.write("file", ""))]).await;
    assert!(unreadable.code == Some(1) && unreadable.stderr.contains("cannot read"), "{}", unreadable.stderr);
}

#[tokio::test]
async fn the_supervisor_restarts_a_killed_dispatcher_on_the_same_socket() {
    let folder = Scratch::new("supervise");
    let channels = folder.write("channels.json", config::list(&[to_stdout("out")]));
    let socket = format!("unix:{}", text(&folder.join("api")));
    let mut command = Command::new(paths::auditwire());
    command.args([
        "supervise",
        "--",
        "run",
        "-f",
        text(&channels),
        "--data",
        text(&folder.join("data")),
        "--listen",
        &socket,
    ]);
    let mut supervisor = Process::spawn("supervisor", &mut command, &folder.join("log"));
    let children = format!("/proc/{0}/task/{0}/children", supervisor.id());
    let child = || std::fs::read_to_string(&children).unwrap().trim().parse().ok().and_then(Pid::from_raw);
    let answers =
        async || auditwire(&["status", "--to", &socket]).await.stdout.contains("out    stdout        Healthy");

    supervisor.wait_until("to answer", answers).await;
    let first = child().unwrap();
    kill_process(first, Signal::KILL).unwrap();
    supervisor.wait_until("to restart", async || child().is_some_and(|next| next != first) && answers().await).await;
    assert!(supervisor.terminate().await.success() && supervisor.log().contains("stopped"));
}
