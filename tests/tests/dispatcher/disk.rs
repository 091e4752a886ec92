//! Real files, cut, damaged and on a full disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::events::{Event, Events, ndjson};
use auditwire_tests::process::Process;
use auditwire_tests::scratch::Scratch;
use auditwire_tests::wait;

use crate::{auditwire, ids, printed_ids, printed_notice, suspended, text, to_stdout};

/// A stopped dispatcher whose one segment holds three batches of ten, none delivered, and where each ends.
async fn three_batches() -> (Dispatcher, Vec<Event>, PathBuf, Vec<usize>) {
    let (mut dispatcher, sent) = (Dispatcher::run(&[suspended("out")]).await, Events::seeded().batch(30));
    let (segment, mut ends) = (dispatcher.data().join("log/00000000000000000001.segment"), Vec::new());
    for batch in sent.chunks(10) {
        dispatcher.send(batch).await;
        ends.push(fs::read(&segment).unwrap().len());
    }
    dispatcher.terminate().await;
    dispatcher.configure(&[to_stdout("out")]);
    (dispatcher, sent, segment, ends)
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[tokio::test]
async fn a_torn_tail_is_cut_and_costs_nothing() {
    let tails: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.extend_from_within(..20),
        |bytes| bytes.extend_from_within(..500),
        |bytes| bytes.extend([0; 4096]),
    ];
    for tail in tails {
        let (mut dispatcher, mut sent, segment, _) = three_batches().await;
        edit(&segment, tail);
        dispatcher.start().await;
        sent.extend(Events::seeded().batch(1).into_iter().map(|event| event.with_id("after")));
        dispatcher.send(&sent[30..]).await;
        assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
        assert_eq!(dispatcher.channel("out").await.shed, 0);
    }
}

#[tokio::test]
async fn damage_costs_only_its_batch_and_is_kept_and_announced() {
    // In a payload, in a header, and in the last header, which only the saved head tells from a torn write.
    for (batch, offset) in [(1, 900), (1, 13), (2, 13)] {
        let (mut dispatcher, mut sent, segment, ends) = three_batches().await;
        edit(&segment, |bytes| bytes[ends[batch - 1] + offset] ^= 0x40);
        dispatcher.start().await;
        sent.drain(batch * 10..batch * 10 + 10);
        assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
        let notice = printed_notice(&dispatcher).await;
        assert_eq!((&notice["cause"], &notice["count"]), (&"SpoolDamaged".into(), &"10".into()));
        assert_eq!(
            (dispatcher.channel("out").await.shed, &dispatcher.status().await["spool"]["damaged"]),
            (10, &1.into())
        );
        let copy = fs::read_dir(dispatcher.data().join("damaged")).unwrap().next().unwrap().unwrap().path();
        assert_eq!(fs::read(copy).unwrap().len(), ends[batch] - ends[batch - 1]);
    }
}

#[tokio::test]
async fn a_deleted_segment_is_announced_and_a_ruined_cursor_loses_nothing() {
    let (mut dispatcher, _, segment, _) = three_batches().await;
    fs::remove_file(segment).unwrap();
    dispatcher.start().await;
    assert_eq!(printed_notice(&dispatcher).await["count"], "30");

    let (mut dispatcher, sent, ..) = three_batches().await;
    for file in ["channels/out/cursor", "state"] {
        edit(&dispatcher.data().join(file), |bytes| *bytes = vec![0xAB; 1000]);
    }
    dispatcher.start().await;
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
}

#[tokio::test]
async fn a_second_process_on_the_folder_is_refused() {
    let (dispatcher, folder) = (Dispatcher::run(&[to_stdout("out")]).await, Scratch::new("second"));
    for command in ["run", "drain"] {
        let ended = auditwire(&[command, "-f", text(folder.path()), "--data", text(&dispatcher.data())]).await;
        assert!(
            ended.code == Some(1) && ended.stderr.contains("in use by another auditwire process"),
            "{}",
            ended.stderr
        );
    }
    let sent = Events::seeded().batch(3);
    dispatcher.send(&sent).await;
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
}

/// Puts the data folder on a file system of 3 MiB, which lives in a mount namespace of the returned process.
async fn on_a_tiny_disk(dispatcher: &Dispatcher) -> Option<Process> {
    if !Command::new("unshare")
        .args(["--map-root-user", "--mount", "true"])
        .status()
        .is_ok_and(|status| status.success())
    {
        assert!(std::env::var_os("CI").is_none(), "this machine cannot make a mount namespace");
        // Past the test runner, which hides what passing tests print.
        let _ =
            fs::write("/dev/stderr", "\n*** NOT RUN: the full-disk tests need `unshare --map-root-user --mount` ***\n");
        return None;
    }
    let mount = dispatcher.data().with_file_name("mount");
    fs::create_dir(&mount).unwrap();
    let script = r#"mount -t tmpfs -o size=3m tmpfs "$0" && mkdir "$0/data" && exec sleep 1800"#;
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, text(&mount)]);
    let mut holder = Process::spawn("tiny disk", &mut command, &mount.with_extension("log"));
    let data = PathBuf::from(format!("/proc/{}/root{}/data", holder.id(), text(&mount)));
    holder.wait_until("to mount", async || data.exists()).await;
    std::os::unix::fs::symlink(data, dispatcher.data()).unwrap();
    Some(holder)
}

#[tokio::test]
async fn a_full_disk_that_refuses_keeps_all_it_acknowledged_drains_and_recovers() {
    let mut dispatcher = Dispatcher::new(&[suspended("out")]).with_option("--when-full", "refuse");
    let Some(_disk) = on_a_tiny_disk(&dispatcher).await else { return };
    dispatcher.start().await;
    let (mut events, mut sent) = (Events::seeded(), Vec::new());
    let refusal = wait::for_some("the disk to fill", async || {
        let batch = events.batch(500);
        dispatcher.post(ndjson(&batch)).await.map(|()| sent.extend(batch)).err()
    })
    .await;
    assert!(format!("{refusal:#}").contains("503"), "{refusal:#}");
    assert!(dispatcher.status().await["spool"]["error"].as_str().unwrap().contains("full: channel out is behind"));
    fs::write(dispatcher.data().join("filler"), vec![1; 3 << 20]).unwrap_err();

    dispatcher.kill();
    dispatcher.configure(&[to_stdout("out")]);
    dispatcher.start().await;
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
    sent.extend(events.batch(500));
    dispatcher.send(&sent[sent.len() - 500..]).await;
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent));
}

#[tokio::test]
async fn a_full_disk_that_sheds_drops_a_little_of_the_oldest_and_says_how_much() {
    let mut dispatcher = Dispatcher::new(&[suspended("out")]);
    let Some(_disk) = on_a_tiny_disk(&dispatcher).await else { return };
    dispatcher.start().await;
    let sent = Events::seeded().batch(5000);
    for batch in sent.chunks(100) {
        dispatcher.send(batch).await;
        let status = dispatcher.channel("out").await;
        assert!(status.shed == 0 || status.pending > 2000, "a disk that holds 3,000 events kept {}", status.pending);
    }
    let shed = dispatcher.channel("out").await.shed as usize;
    dispatcher.configure(&[to_stdout("out")]);
    assert_eq!(printed_ids(&dispatcher, "out").await, ids(&sent[shed..]));
    let notice = printed_notice(&dispatcher).await;
    let time_of = |event: &Event| {
        format!("{:.3}", jiff::Timestamp::from_millisecond(event.json["time"].as_i64().unwrap()).unwrap())
    };
    assert_eq!(
        [&notice["count"], &notice["from"], &notice["to"]],
        [&shed.to_string(), &time_of(&sent[0]), &time_of(&sent[shed - 1])]
    );
}
