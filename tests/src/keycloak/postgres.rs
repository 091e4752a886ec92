//! A real PostgreSQL for Keycloak: it outlives Keycloak's crashes, and tells what was committed.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::Process;
use crate::scratch::Scratch;
use crate::{install, paths, ports};

pub const USER: &str = "keycloak";

pub struct Postgres {
    process: Process,
    port: u16,
    _folder: Scratch,
}

impl Postgres {
    pub async fn start() -> Self {
        install::install("postgres");
        let (folder, port) = (Scratch::new("postgres"), ports::free_port());
        let (data, log) = (folder.join("data"), folder.join("log"));

        let mut initdb = unprivileged("initdb");
        initdb.args(["--no-sync", "--auth=trust", "--encoding=UTF8", "--no-locale", "--username", USER]).arg(&data);
        assert!(Process::spawn("initdb", &mut initdb, &log).wait().await.success(), "initdb failed");

        let mut server = unprivileged("postgres");
        server.arg("-D").arg(&data).args(["-h", "127.0.0.1", "-p", &port.to_string(), "-k", ""]);
        // Only Keycloak is crashed, never this. It is killed at the end, so it may own no shared files.
        server.args(["--fsync=off", "--dynamic-shared-memory-type=mmap"]);
        let mut postgres = Self { process: Process::spawn("PostgreSQL", &mut server, &log), port, _folder: folder };
        postgres.process.wait_until("to answer", async || psql(port, "SELECT 1").await.is_ok()).await;
        postgres
    }

    pub fn jdbc_url(&self) -> String {
        format!("jdbc:postgresql://127.0.0.1:{}/postgres", self.port)
    }

    /// Runs SQL, and returns one line for each row.
    pub async fn query(&self, sql: &str) -> Vec<String> {
        psql(self.port, sql).await.unwrap_or_else(|error| panic!("{sql}: {error:#}"))
    }
}

async fn psql(port: u16, sql: &str) -> Result<Vec<String>> {
    let mut psql = tokio::process::Command::new(program("psql"));
    psql.env_clear().args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", sql]);
    let output = psql.arg(format!("postgres://{USER}@127.0.0.1:{port}/postgres")).kill_on_drop(true).output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect())
}

/// PostgreSQL does not run as root, so root runs it as `nobody` of a user namespace.
fn unprivileged(name: &str) -> Command {
    if !rustix::process::geteuid().is_root() {
        return Command::new(program(name));
    }
    let mut command = Command::new("unshare");
    command.args(["--map-user=65534", "--map-group=65534"]).arg(program(name));
    command
}

fn program(name: &str) -> PathBuf {
    paths::cache().join("postgres/bin").join(name)
}
