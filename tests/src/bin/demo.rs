//! `make demo`: a real Keycloak with the listener, the dispatcher, and the events that arrive.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::keycloak::{self, Keycloak};
use auditwire_tests::{config, wait};
use serde_json::{Value, json};

const REALM: &str = "shop";
const PASSWORD: &str = "correct-horse-9";
const CHANNEL: &str = "console";

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let spec = json!({"destination": {"stdout": {}}, "filter": {"realms": [REALM]}});
    println!("\nStarting the dispatcher with one AuditChannel: {spec}");
    let mut keycloak = Keycloak::embedded().with_env("AUDITWIRE_REPRESENTATIONS", "always");
    let mut dispatcher = Dispatcher::new(&[config::channel(CHANNEL, spec)]).with_option("--inbox", keycloak.inbox());
    dispatcher.start().await;
    let starting = format!("Starting Keycloak {} with the listener", keycloak::version());
    with_progress(&starting, keycloak.start()).await;

    let client = keycloak.client();
    let mut arrivals = Arrivals::default();

    println!("\nAn admin creates the realm \"{REALM}\", and a user in it.");
    client.create_realm(REALM).await;
    let user = client.create_user(REALM, "ada", PASSWORD).await;
    arrivals.show(&dispatcher, 2).await;

    println!("\nThe user logs in twice, then mistypes the password.");
    client.login(REALM, "ada", PASSWORD).await;
    client.login(REALM, "ada", PASSWORD).await;
    client.fail_login(REALM, "ada", "wrong").await;
    arrivals.show(&dispatcher, 3).await;

    println!("\nThe dispatcher is killed with SIGKILL. Meanwhile the user logs in, and an admin disables the account.");
    dispatcher.kill();
    client.login(REALM, "ada", PASSWORD).await;
    client.put(&format!("/{REALM}/users/{user}"), json!({"enabled": false})).await;
    println!("The dispatcher starts again.");
    dispatcher.start().await;
    arrivals.show(&dispatcher, 2).await;

    println!("\nThe last event in full:\n{:#}", arrivals.shown.last().expect("events were shown"));
    dispatcher.wait_for(CHANNEL, "to have nothing pending", |status| status.pending == 0).await;
    println!("\n$ auditwire status\n{}", String::from_utf8_lossy(&dispatcher.cli(&["status"]).await.stdout));

    println!("Stopping both, and removing their files.");
    keycloak.process().terminate().await;
    dispatcher.terminate().await;
}

#[derive(Default)]
struct Arrivals {
    shown: Vec<Value>,
}

impl Arrivals {
    /// Prints the next events as the channel delivers them.
    async fn show(&mut self, dispatcher: &Dispatcher, count: usize) {
        for _ in 0..count {
            // Delivery is at least once, so the kill may repeat an event. Its id stays the same.
            let is_new = |event: &Value| self.shown.iter().all(|shown| shown["id"] != event["id"]);
            let event = wait::for_some("an event", async || dispatcher.printed_events().into_iter().find(is_new)).await;
            println!("{}", summary(&event));
            self.shown.push(event);
        }
    }
}

fn summary(event: &Value) -> String {
    let audit = |field: &str| event["audit"][field].as_str().unwrap_or_default();
    let facts = [&event["resourcePath"], &event["details"]["username"], &event["error"]];
    let facts: Vec<_> = facts.into_iter().filter_map(Value::as_str).collect();
    format!("  -> {:<6} {:<13} risk={:<7} {}", audit("kind"), audit("type"), audit("risk"), facts.join(" "))
}

/// Prints a dot every other second until `work` is done.
async fn with_progress(title: &str, work: impl Future<Output = ()>) {
    let start = Instant::now();
    print!("{title} ");
    let dots = async {
        loop {
            print!(".");
            let _ = io::stdout().flush();
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
    };
    tokio::select! {
        () = work => println!(" {} s", start.elapsed().as_secs()),
        () = dots => {}
    }
}
