//! The inbox's reader, against a writer whose every step the test chooses.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{ledger, seed, wait};
use rustix::fs::{FlockOperation, fcntl_lock};
use serde_json::json;

use crate::{printed_notice, suspended, to_stdout};

/// Dropping it is its death.
struct Listener {
    stem: PathBuf,
    segment: File,
    _lock: File,
}

impl Listener {
    fn start(inbox: &Path, id: &str) -> Self {
        let (stem, lock) = (inbox.join(id), File::create(inbox.join(format!("{id}.lock"))).unwrap());
        fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive).unwrap();
        let mut listener = Self { stem, segment: tempfile::tempfile().unwrap(), _lock: lock };
        listener.begin_segment(0);
        listener
    }

    fn begin_segment(&mut self, counter: u64) {
        self.segment = File::options()
            .append(true)
            .create(true)
            .open(self.stem.with_extension(format!("{counter:010}.inbox")))
            .unwrap();
        self.write(r#"H {"format":1,"writer":"test","keycloak":"26"}"#);
    }

    fn write(&mut self, body: &str) {
        self.segment.write_all(line(body).as_bytes()).unwrap();
    }

    fn prepare(&mut self, transaction: u64, id: &str) {
        self.write(&event(transaction, id));
    }

    fn commit(&mut self, transaction: u64, id: &str) {
        self.prepare(transaction, id);
        self.write(&format!("C {transaction}"));
    }
}

fn event(transaction: u64, id: &str) -> String {
    format!("E {transaction} {}", json!({"id": id, "type": "LOGIN", "details": {"password": "hunter2"}}))
}

fn line(body: &str) -> String {
    format!("{:08x} {body}\n", crc32c::crc32c(body.as_bytes()))
}

async fn reading(inbox: &Scratch) -> Dispatcher {
    let mut dispatcher = Dispatcher::new(&[to_stdout("out")]).with_option("--inbox", inbox.path());
    dispatcher.start().await;
    dispatcher
}

/// Ids in order of delivery up to `last`, with a question mark after those in doubt.
async fn delivered_until(dispatcher: &Dispatcher, last: &str) -> Vec<String> {
    wait::for_some(last, async || {
        let events = dispatcher.printed_events().into_iter().filter(|event| event["type"] == "LOGIN");
        let ids: Vec<_> =
            events.map(|event| ledger::id(&event) + if event["audit"]["inDoubt"] == true { "?" } else { "" }).collect();
        ids.iter().any(|id| id == last).then_some(ids)
    })
    .await
}

/// Leaves the lock files alone: closing any handle on one would release the test's lock.
fn segments(inbox: &Scratch) -> Vec<String> {
    let paths = fs::read_dir(inbox.path()).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == "inbox").filter_map(|path| fs::read_to_string(path).ok()).collect()
}

#[tokio::test]
async fn events_go_out_at_their_commit_never_after_a_rollback_and_in_doubt_after_a_death() {
    let inbox = Scratch::new("inbox");
    let (mut dispatcher, mut listener) = (reading(&inbox).await, Listener::start(inbox.path(), "1"));
    listener.prepare(1, "slow");
    listener.prepare(2, "rolled back");
    listener.prepare(3, "unmarked");
    listener.write("R 2");
    listener.commit(4, "quick");
    assert_eq!(delivered_until(&dispatcher, "quick").await, ["quick"]);
    assert_eq!(dispatcher.status().await["inbox"]["listener"]["writer"], "test");
    wait::until("spooled bytes to go", async || segments(&inbox).concat().matches("hunter2").count() == 2).await;

    // Undecided events survive a restart, and spooled ones are not read again.
    dispatcher.terminate().await;
    listener.begin_segment(1);
    listener.write("C 1");
    dispatcher.start().await;
    assert_eq!(delivered_until(&dispatcher, "slow").await, ["quick", "slow"]);

    listener.segment.write_all(&line(&event(5, "torn")).as_bytes()[..30]).unwrap();
    drop(listener);
    assert_eq!(delivered_until(&dispatcher, "unmarked?").await, ["quick", "slow", "unmarked?"]);
    wait::until("the files to go", async || fs::read_dir(inbox.path()).unwrap().count() == 1).await;
    let status = dispatcher.status().await;
    assert!(status["inbox"]["listener"].is_null() && status["channels"][0]["shed"] == 0, "{status}");
}

#[tokio::test]
async fn a_line_that_arrives_in_two_parts_is_read_once_it_is_whole() {
    let inbox = Scratch::new("inbox");
    let (dispatcher, mut listener) = (reading(&inbox).await, Listener::start(inbox.path(), "1"));
    let second = line(&event(2, "second"));
    listener.segment.write_all([&line(&event(1, "first")), &line("C 1"), &second[..20]].concat().as_bytes()).unwrap();
    delivered_until(&dispatcher, "first").await;
    listener.segment.write_all([&second[20..], &line("C 2")].concat().as_bytes()).unwrap();
    assert_eq!(delivered_until(&dispatcher, "second").await, ["first", "second"]);
}

#[tokio::test]
async fn lines_of_any_length_are_read_whole_however_late_their_marks() {
    let (inbox, mut rng) = (Scratch::new("inbox"), seed::rng());
    let mut listener = Listener::start(inbox.path(), "1");
    let (mut undecided, mut committed) = (Vec::new(), Vec::new());
    for transaction in 0..40 {
        let most = rng.choice([100, 100, 100_000, 1_200_000]).unwrap();
        let event = json!({"id": transaction.to_string(), "type": "LOGIN", "error": "x".repeat(rng.usize(..most))});
        listener.write(&format!("E {transaction} {event}"));
        undecided.push(transaction);
        if rng.u8(..8) == 0 {
            listener.begin_segment(transaction + 1);
        }
        while !undecided.is_empty() && (rng.bool() || transaction == 39) {
            let chosen = undecided.swap_remove(rng.usize(..undecided.len()));
            listener.write(&format!("C {chosen}"));
            committed.push(chosen.to_string());
        }
    }
    let dispatcher = reading(&inbox).await;
    assert_eq!(delivered_until(&dispatcher, committed.last().unwrap()).await, committed);
}

#[tokio::test]
async fn a_line_that_is_damaged_while_it_waits_for_its_mark_is_announced() {
    let inbox = Scratch::new("inbox");
    let (dispatcher, mut listener) = (reading(&inbox).await, Listener::start(inbox.path(), "1"));
    listener.prepare(1, "waiting");
    listener.commit(2, "first");
    delivered_until(&dispatcher, "first").await;
    let file = File::options().write(true).open(listener.stem.with_extension("0000000000.inbox")).unwrap();
    file.write_all_at(b"X", segments(&inbox)[0].find("waiting").unwrap() as u64).unwrap();

    listener.write("C 1");
    listener.commit(3, "last");
    assert_eq!(delivered_until(&dispatcher, "last").await, ["first", "last"]);
    assert_eq!(printed_notice(&dispatcher).await["cause"], "InboxDamaged");
}

#[tokio::test]
async fn a_dead_listeners_backlog_comes_before_its_successors_events() {
    let inbox = Scratch::new("inbox");
    let mut expected: Vec<_> = (0..12_000).map(|number| format!("old {number}")).collect();
    let mut old = Listener::start(inbox.path(), "1");
    expected.iter().zip(0..).for_each(|(id, transaction)| old.commit(transaction, id));
    drop(old);
    let mut new = Listener::start(inbox.path(), "2");
    new.commit(0, "new");
    expected.push("new".into());
    assert_eq!(delivered_until(&reading(&inbox).await, "new").await, expected);
}

#[tokio::test]
async fn a_small_new_event_does_not_slip_into_a_full_spool_ahead_of_older_ones() {
    let inbox = Scratch::new("inbox");
    let mut expected: Vec<_> = (0..1000).map(|number| format!("old {number}")).collect();
    let mut old = Listener::start(inbox.path(), "1");
    expected.iter().zip(0..).for_each(|(id, transaction)| old.commit(transaction, id));
    drop(old);
    Listener::start(inbox.path(), "2").commit(0, "new");
    expected.push("new".into());

    let dispatcher = Dispatcher::new(&[suspended("out")]).with_option("--inbox", inbox.path());
    let mut dispatcher = dispatcher.with_option("--spool-size", "70Ki").with_option("--when-full", "refuse");
    dispatcher.start().await;
    wait::until("the spool to fill", async || dispatcher.status().await["inbox"]["error"].is_string()).await;
    dispatcher.configure(&[to_stdout("out")]);
    assert_eq!(delivered_until(&dispatcher, "new").await, expected);
}

#[tokio::test]
async fn a_damaged_line_and_missed_events_are_announced() {
    for (bad_line, cause, count) in [
        (line(&event(1, "x")).replace("LOGIN", "LOGON"), "InboxDamaged", "1"),
        (line("M 41 5 9"), "InboxOverflow", "41"),
    ] {
        let inbox = Scratch::new("inbox");
        let (dispatcher, mut listener) = (reading(&inbox).await, Listener::start(inbox.path(), "1"));
        listener.segment.write_all(bad_line.as_bytes()).unwrap();
        listener.commit(2, "next");
        assert_eq!(delivered_until(&dispatcher, "next").await, ["next"]);
        let notice = printed_notice(&dispatcher).await;
        assert_eq!((&notice["cause"], &notice["count"]), (&cause.into(), &count.into()));
    }
}

#[tokio::test]
async fn a_stop_spools_the_inbox_first() {
    let inbox = Scratch::new("inbox");
    let mut dispatcher = reading(&inbox).await;
    dispatcher.process().pause();
    let mut listener = Listener::start(inbox.path(), "1");
    listener.commit(1, "last");
    listener.prepare(2, "cut off");
    drop(listener);
    dispatcher.process().resume();
    dispatcher.terminate().await;
    assert_eq!((dispatcher.printed_events().len(), segments(&inbox).len()), (2, 0));
}

#[tokio::test]
async fn a_newer_format_is_left_untouched_and_reported() {
    let inbox = Scratch::new("inbox");
    let contents = [line(r#"H {"format":2}"#), line("X something new")].concat();
    inbox.write("1.0000000000.inbox", &contents);
    let dispatcher = reading(&inbox).await;
    let error =
        wait::for_some("an error", async || dispatcher.status().await["inbox"]["error"].as_str().map(String::from))
            .await;
    assert!(error.contains("upgrade the dispatcher"), "{error}");
    Listener::start(inbox.path(), "2").commit(1, "readable");
    delivered_until(&dispatcher, "readable").await;
    assert!(segments(&inbox).contains(&contents));
}
