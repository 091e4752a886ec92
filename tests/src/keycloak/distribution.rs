//! Keycloak's files: as downloaded, and built with the listener.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::process::Process;
use crate::scratch::Scratch;
use crate::{install, paths, wait};

const VERSION: &str = "26.7.3";
const JAR: &str = "auditwire-keycloak.jar";

/// The version under test. `AUDITWIRE_KEYCLOAK_VERSION` names another.
pub fn version() -> String {
    env::var("AUDITWIRE_KEYCLOAK_VERSION").unwrap_or_else(|_| VERSION.to_owned())
}

/// The unpacked distribution, downloaded if need be. It is shared: copy it, never run it.
pub fn distribution(version: &str) -> PathBuf {
    let home = paths::cache().join(format!("keycloak-{version}"));
    if !home.is_dir() {
        install::install(&format!("keycloak@{version}"));
    }
    home
}

/// The listener under test. `AUDITWIRE_JAR` names another build.
pub fn listener_jar() -> PathBuf {
    let built = paths::repository().join("jvm/keycloak/target").join(JAR);
    let jar = env::var_os("AUDITWIRE_JAR").map_or(built, PathBuf::from);
    assert!(jar.is_file(), "{} is not built: run `make jar`", jar.display());
    jar
}

/// A home on which `kc.sh build` has run for this database. It is kept until the listener changes.
pub async fn built(database: &str) -> PathBuf {
    let version = version();
    let pristine = distribution(&version);
    let home = paths::cache().join(format!("keycloak-{version}-built-{database}"));
    let _lock = lock(home.with_added_extension("lock")).await;

    let jar = fs::read(listener_jar()).expect("the listener can be read");
    // Written last, so that an interrupted build is not taken for a finished one.
    let built_from = home.join("built-from.jar");
    if fs::read(&built_from).is_ok_and(|cached| cached == jar) {
        return home;
    }
    copy_afresh(&pristine, &home);
    fs::write(home.join("providers").join(JAR), &jar).expect("the listener is copied");
    let logs = Scratch::new("keycloak-build");
    let mut command = super::launcher(home.clone());
    let mut build = Process::spawn("kc.sh build", command.args(["build", "--db", database]), &logs.join("log"));
    let status =
        wait::within(super::START_PATIENCE, "kc.sh build", async || build.exited().ok_or("it still runs")).await;
    assert!(status.success(), "kc.sh build failed");
    fs::write(built_from, jar).expect("the build is recorded");
    home
}

async fn lock(path: PathBuf) -> File {
    let take = move || File::create(path).and_then(|file| file.lock().map(|()| file));
    tokio::task::spawn_blocking(take).await.expect("locking does not panic").expect("the cache can be locked")
}

fn copy_afresh(from: &Path, to: &Path) {
    if let Err(error) = fs::remove_dir_all(to) {
        assert_eq!(error.kind(), io::ErrorKind::NotFound, "cannot remove {}", to.display());
    }
    let status = Command::new("cp").arg("-Rp").args([from, to]).status().expect("cp starts");
    assert!(status.success(), "cannot copy {}", from.display());
}
