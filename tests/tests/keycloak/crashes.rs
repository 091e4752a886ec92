//! `kill -9` at random moments, while users are created and log in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use auditwire_tests::keycloak::Client;
use auditwire_tests::{seed, wait};
use futures::future::join_all;
use futures::join;
use serde_json::Value;

use crate::audited::{Audited, PASSWORD, is_in_doubt, of_type, text};

const REALM: &str = "busy";
const VISITORS: usize = 4;
const MAX_VISITS_EACH: usize = 5000;
const DISPATCHER_KILLS: usize = 6;
const KEYCLOAK_KILLS: usize = 2;

#[tokio::test]
async fn every_committed_operation_is_audited_through_kills_of_either_process() {
    let mut rng = seed::rng();
    let mut audited = Audited::start(|keycloak| keycloak).await;
    audited.keycloak.client().create_realm(REALM).await;
    let traffic = Traffic::default();

    traffic
        .run_during(audited.keycloak.client(), async {
            for _ in 0..DISPATCHER_KILLS {
                traffic.wait_for_logins(rng.usize(1..25)).await;
                audited.dispatcher.kill();
                traffic.wait_for_logins(rng.usize(0..10)).await;
                audited.dispatcher.start().await;
            }
        })
        .await;
    let events = check(&audited, &traffic).await;
    assert!(!events.iter().any(is_in_doubt), "nothing is in doubt while Keycloak lives");

    for _ in 0..KEYCLOAK_KILLS {
        traffic
            .run_during(audited.keycloak.client(), async {
                traffic.wait_for_logins(rng.usize(10..50)).await;
                traffic.keycloak_is_dead.set(true);
                audited.keycloak.process().kill();
            })
            .await;
        audited.keycloak.start().await;
        traffic.keycloak_is_dead.set(false);
    }
    let events = check(&audited, &traffic).await;
    let in_doubt = events.iter().filter(|event| is_in_doubt(event)).count();
    eprintln!("{} logins, {} events, {in_doubt} in doubt", traffic.sessions.borrow().len(), events.len());
}

/// Compares what was delivered with the database, and with what Keycloak told its callers.
async fn check(audited: &Audited, traffic: &Traffic) -> Vec<Value> {
    let sql =
        format!("SELECT 'users/' || u.id FROM user_entity u JOIN realm r ON r.id = realm_id AND r.name = '{REALM}'");
    let users = BTreeSet::from_iter(audited.postgres.query(&sql).await);
    let sessions = traffic.sessions.borrow().clone();
    assert!(users.len() >= sessions.len() && !sessions.is_empty());

    wait::for_ok("an event for every user and every login", async || {
        let events = audited.delivered();
        all_are_audited(&users, of_type(&events, "USER_CREATE"), "resourcePath")?;
        all_are_audited(&sessions, of_type(&events, "LOGIN").filter(|event| !is_in_doubt(event)), "sessionId")
    })
    .await;

    let events = audited.settled_in(REALM).await;
    let mut ids = BTreeSet::new();
    let mut created = BTreeSet::new();
    for event in of_type(&events, "USER_CREATE") {
        let user = text(&event["resourcePath"]);
        assert!(users.contains(user) || is_in_doubt(event), "audited as certain, but never committed: {event}");
        assert_eq!(ids.insert(text(&event["id"])), created.insert(user), "a redelivery has another id: {event}");
    }
    events
}

fn all_are_audited<'a>(done: &BTreeSet<String>, events: impl Iterator<Item = &'a Value>, field: &str) -> Result<()> {
    let audited = events.map(|event| text(&event[field]).to_owned()).collect();
    let lost: Vec<_> = done.difference(&audited).collect();
    ensure!(lost.is_empty(), "{} of {} have no event: {lost:?}", lost.len(), done.len());
    Ok(())
}

/// Visitors who each create a user and log in, over and over. A failure of either fails the test.
#[derive(Default)]
struct Traffic {
    sessions: RefCell<BTreeSet<String>>,
    names_used: Cell<usize>,
    running: Cell<bool>,
    keycloak_is_dead: Cell<bool>,
}

impl Traffic {
    async fn run_during(&self, client: Client, faults: impl Future<Output = ()>) {
        self.running.set(true);
        join!(join_all((0..VISITORS).map(|_| self.keep_visiting(&client))), async {
            faults.await;
            self.running.set(false);
        });
    }

    async fn wait_for_logins(&self, more: usize) {
        let goal = self.sessions.borrow().len() + more;
        wait::until("more logins", async || self.sessions.borrow().len() >= goal).await;
    }

    async fn keep_visiting(&self, client: &Client) {
        for _ in (0..MAX_VISITS_EACH).take_while(|_| self.running.get()) {
            if let Err(error) = self.visit(client).await {
                assert!(self.keycloak_is_dead.get(), "Keycloak was harmed: {error:#}");
            }
        }
    }

    async fn visit(&self, client: &Client) -> Result<()> {
        let name = format!("user-{}", self.names_used.replace(self.names_used.get() + 1));
        client.try_create_user(REALM, &name, PASSWORD).await?;
        let session = client.try_login(REALM, &name, PASSWORD).await?;
        self.sessions.borrow_mut().insert(session);
        Ok(())
    }
}
