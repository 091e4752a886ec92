//! Whatever is wrong with the inbox, logins go on, each is delivered or counted, and it mends unaided.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use auditwire_tests::wait;
use rustix::process::{FlockType, Pid, Resource, Rlimit, fcntl_getlk, getrlimit, prlimit};

use crate::audited::{Audited, PASSWORD, of_type, text};

const REALM: &str = "shop";

#[tokio::test]
async fn logins_survive_a_full_missing_or_unwritable_inbox() {
    let audited = Audited::start(|keycloak| {
        // Keycloak goes through a link, so that its folder can be taken away in one step.
        let link = keycloak.inbox().with_file_name("link");
        fs::create_dir(keycloak.inbox()).unwrap();
        symlink(keycloak.inbox(), &link).unwrap();
        keycloak.with_env("AUDITWIRE_INBOX", link).with_env("AUDITWIRE_INBOX_SIZE", "64Ki")
    })
    .await;
    let client = audited.keycloak.client();
    client.create_realm(REALM).await;
    client.create_user(REALM, "ada", PASSWORD).await;
    audited.settled().await;
    let mut logins = Logins { audited, sessions: BTreeSet::new(), missed: 0 };

    full(&mut logins).await;
    missing(&mut logins).await;
    wiped(&mut logins).await;
    unwritable(&mut logins).await;

    let log = logins.audited.keycloak.log();
    let warnings = log.matches("Auditwire cannot write").count() as u64;
    assert!(log.contains("raise AUDITWIRE_INBOX_SIZE"), "the log names the fix");
    assert!(warnings < logins.missed / 2, "{warnings} warnings for {} missed events", logins.missed);
}

async fn full(logins: &mut Logins) {
    logins.audited.dispatcher.terminate().await;
    logins.make(200).await;
    logins.audited.dispatcher.start().await;
    let missed = logins.newly_missed().await;
    assert!((1..200).contains(&missed), "the inbox holds some of 200 logins, yet {missed} were missed");
    logins.recover().await;
}

async fn missing(logins: &mut Logins) {
    let inbox = logins.audited.keycloak.inbox();
    point_link_at(&inbox, "not/mounted".into());
    logins.make(5).await;
    point_link_at(&inbox, inbox.clone());
    assert_eq!(logins.newly_missed().await, 5);
    logins.recover().await;
}

async fn wiped(logins: &mut Logins) {
    for file in fs::read_dir(logins.audited.keycloak.inbox()).unwrap() {
        // The dispatcher deletes files too.
        let _ = fs::remove_file(file.unwrap().path());
    }
    logins.make(5).await;
    assert_eq!(logins.newly_missed().await, 0);
}

/// Permissions do not stop root, but a limit on file size makes anyone's writes fail, as a full disk does.
async fn unwritable(logins: &mut Logins) {
    let keycloak = Some(writing_process(&logins.audited.keycloak.inbox()));
    let usual = getrlimit(Resource::Fsize);
    // Room for a new segment's hello and for half an event.
    prlimit(keycloak, Resource::Fsize, Rlimit { current: Some(300), ..usual }).unwrap();
    logins.make(5).await;
    prlimit(keycloak, Resource::Fsize, usual).unwrap();
    assert_eq!(logins.newly_missed().await, 5);
    logins.recover().await;
}

/// The JVM, which is a child of `kc.sh`, holds the writer's lock.
fn writing_process(inbox: &Path) -> Pid {
    let files = fs::read_dir(inbox).unwrap().filter_map(|file| File::open(file.ok()?.path()).ok());
    let mut holders = files.filter_map(|file| fcntl_getlk(&file, &FlockType::WriteLock.into()).ok()??.pid);
    holders.next().expect("the writer holds its lock")
}

fn point_link_at(inbox: &Path, target: PathBuf) {
    let draft = inbox.with_file_name("draft");
    symlink(target, &draft).unwrap();
    fs::rename(draft, inbox.with_file_name("link")).unwrap();
}

struct Logins {
    audited: Audited,
    sessions: BTreeSet<String>,
    missed: u64,
}

impl Logins {
    /// Each must succeed.
    async fn make(&mut self, count: usize) {
        let client = self.audited.keycloak.client();
        for _ in 0..count {
            self.sessions.insert(client.login(REALM, "ada", PASSWORD).await);
        }
    }

    /// Waits, raising no event, until each login is delivered or counted in a gap notice.
    async fn newly_missed(&mut self) -> u64 {
        let missed = wait::for_ok("each login to be delivered or counted", async || {
            let events = self.audited.delivered();
            let sessions = of_type(&events, "LOGIN").map(|login| text(&login["sessionId"]));
            let delivered = sessions.filter(|session| self.sessions.contains(*session)).count() as u64;
            let counts = of_type(&events, "AUDITWIRE_GAP").map(|gap| text(&gap["details"]["count"]).parse::<u64>());
            let missed = counts.sum::<Result<u64, _>>()?;
            let made = self.sessions.len() as u64;
            ensure!(delivered + missed == made, "of {made}, {delivered} were delivered and {missed} counted");
            Ok(missed)
        })
        .await;
        missed - std::mem::replace(&mut self.missed, missed)
    }

    /// The listener notices free room by itself, but not at once.
    async fn recover(&mut self) {
        wait::until("a login to be audited again", async || {
            self.make(1).await;
            self.newly_missed().await == 0
        })
        .await;
    }
}
