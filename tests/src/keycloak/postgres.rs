//! A real PostgreSQL for Keycloak: it outlives Keycloak's crashes, and tells what was committed.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::Process;
use crate::scratch::Scratch;
use crate::{install, paths, ports};

pub const USER: &str = "keycloak";

pub struct Postgres {
    process: Process,
    address: SocketAddr,
    _folder: Scratch,
}

impl Postgres {
    pub async fn start() -> Self {
        Self::start_on(Ipv4Addr::LOCALHOST).await
    }

    /// Listens on an address of this network namespace. Its subnet gets in as `keycloak`, with no password.
    pub async fn start_on(ip: impl Into<IpAddr>) -> Self {
        install::install("postgres");
        let (folder, address) = (Scratch::new("postgres"), SocketAddr::new(ip.into(), ports::free_port()));
        let (data, log) = (folder.join("data"), folder.join("log"));

        let mut initdb = unprivileged("initdb");
        initdb.args(["--no-sync", "--auth=trust", "--encoding=UTF8", "--no-locale", "--username", USER]).arg(&data);
        assert!(Process::spawn("initdb", &mut initdb, &log).wait().await.success(), "initdb failed");
        fs::write(data.join("pg_hba.conf"), "host all all samenet trust\n").expect("pg_hba.conf is written");

        let mut server = unprivileged("postgres");
        server.arg("-D").arg(&data).args([
            "-h",
            &address.ip().to_string(),
            "-p",
            &address.port().to_string(),
            "-k",
            "",
        ]);
        // Only Keycloak is crashed, never this. It is killed at the end, so it may own no shared files.
        server.args(["--fsync=off", "--dynamic-shared-memory-type=mmap"]);
        let mut postgres = Self { process: Process::spawn("PostgreSQL", &mut server, &log), address, _folder: folder };
        postgres.process.wait_until("to answer", async || psql(address, "SELECT 1").await.is_ok()).await;
        postgres
    }

    pub fn jdbc_url(&self) -> String {
        format!("jdbc:postgresql://{}/postgres", self.address)
    }

    /// Runs SQL, and returns one line for each row.
    pub async fn query(&self, sql: &str) -> Vec<String> {
        psql(self.address, sql).await.unwrap_or_else(|error| panic!("{sql}: {error:#}"))
    }
}

async fn psql(address: SocketAddr, sql: &str) -> Result<Vec<String>> {
    let mut psql = tokio::process::Command::new(program("psql"));
    psql.env_clear().args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", sql]);
    let output = psql.arg(format!("postgres://{USER}@{address}/postgres")).kill_on_drop(true).output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect())
}

/// PostgreSQL does not run as root, so root runs it as `nobody` of a user namespace.
fn unprivileged(name: &str) -> Command {
    if !rustix::process::geteuid().is_root() {
        return Command::new(program(name));
    }
    let mut command = Command::new("unshare");
    command.args(["--map-user=65534", "--map-group=65534", "--ipc"]).arg(program(name));
    command
}

fn program(name: &str) -> PathBuf {
    paths::cache().join("postgres/bin").join(name)
}
