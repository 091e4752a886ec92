//! Stands in for Keycloak in cluster tests that are not about Keycloak. It writes the inbox as the listener does.
//!
//! `stand-in serve` is the container's process, and `stand-in emit ID…` commits one event for each id.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, bail};
use rustix::fs::{FlockOperation, fcntl_lock};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

const WRITER: &str = "1800000000000-00000000";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // Without the variable, as in a pod that was not injected, it only idles.
    let stem = std::env::var("AUDITWIRE_INBOX").ok().map(|inbox| format!("{inbox}/{WRITER}"));
    match (arguments.first().map(String::as_str), stem) {
        (Some("serve"), Some(stem)) => {
            let lock = publish(&format!("{stem}.lock"), "")?;
            publish(&segment(&stem), &line(&format!("H {}", json!({"format": 1, "writer": "0", "keycloak": "0"}))))?;
            terminate.recv().await;
            drop(lock);
        }
        (Some("serve" | "idle"), _) => drop(terminate.recv().await),
        (Some("emit"), Some(stem)) => arguments[1..].iter().try_for_each(|id| commit(&stem, id, ""))?,
        (Some("flood"), Some(stem)) => {
            let padding = "x".repeat(64 << 10);
            (0..arguments[1].parse::<u32>()? * 16).try_for_each(|id| commit(&stem, &id.to_string(), &padding))?;
        }
        _ => bail!("usage: stand-in serve | idle | emit ID… | flood MEBIBYTES"),
    }
    Ok(())
}

fn commit(stem: &str, id: &str, note: &str) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?;
    let event =
        json!({"id": id, "time": now.as_millis(), "type": "LOGIN", "realmName": "shop", "details": {"note": note}});
    let lines = line(&format!("E {} {event}", now.as_micros())) + &line(&format!("C {}", now.as_micros()));
    Ok(File::options().append(true).open(segment(stem))?.write_all(lines.as_bytes())?)
}

fn segment(stem: &str) -> String {
    format!("{stem}.0000000000.inbox")
}

fn line(body: &str) -> String {
    format!("{:08x} {body}\n", crc32c::crc32c(body.as_bytes()))
}

/// The file gets its name only when it is complete and locked.
fn publish(path: &str, contents: &str) -> Result<File> {
    let draft = format!("{path}.new");
    let mut file = File::create(&draft)?;
    file.set_permissions(PermissionsExt::from_mode(0o660))?;
    file.write_all(contents.as_bytes())?;
    fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
    fs::rename(draft, path)?;
    Ok(file)
}
