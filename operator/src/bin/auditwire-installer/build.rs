//! Runs `kc.sh build` in a stand-in for Keycloak's home: copies of what a build changes, links to the rest.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::{JAR, files};

const TIMEOUT: Duration = Duration::from_secs(600);
const RECORD: &str = "META-INF/keycloak-persisted.properties";
const MAX_RECORD_BYTES: u64 = 1 << 20;

pub fn run(home: &Path, scratch: &Path, jar: &Path) -> Result<()> {
    for folder in ["conf", "data", "lib", "providers", "tmp"] {
        fs::create_dir_all(scratch.join(folder))?;
    }
    // kc.sh and Quarkus find their home by resolving their own paths, so those two cannot be links.
    for path in ["bin/kc.sh", "lib/quarkus-run.jar", "lib/quarkus", "providers"] {
        let (original, copy) = (home.join(path), scratch.join(path));
        fs::create_dir_all(copy.parent().unwrap_or(scratch))?;
        if original.exists() {
            files::copy(&original, &copy)?;
        }
    }
    files::copy(jar, &scratch.join("providers").join(JAR))?;

    // Of two lines with one key, the later counts.
    let options = build_options(&recorded(home)?);
    let configuration = fs::read(home.join("conf/keycloak.conf")).unwrap_or_default();
    fs::write(scratch.join("conf/keycloak.conf"), [&configuration, &b"\n\n"[..], options.as_bytes()].concat())?;
    for folder in ["conf", "lib", ""].into_iter().filter(|folder| home.join(folder).exists()) {
        files::link_the_rest(&home.join(folder), &scratch.join(folder))?;
    }

    let mut command = Command::new(scratch.join("bin/kc.sh"));
    command.arg(format!("-Djava.io.tmpdir={}", scratch.join("tmp").display())).arg("build").stdin(Stdio::null());
    // A debugger would be waited for, and another file would hide the recorded options.
    command.env("KC_DEBUG", "false").env("DEBUG", "false");
    if !options.is_empty() {
        command.env_remove("KC_CONFIG_FILE");
    }
    finish(command)?;

    // Without its build libraries, Keycloak builds nothing and still exits with 0.
    let is_built_in = recorded(scratch)?.contains(&format!("kc.provider.file.{JAR}."));
    ensure!(is_built_in, "kc.sh build failed to record the listener");
    Ok(())
}

/// What the last build recorded. An image that was never built has no record.
fn recorded(home: &Path) -> Result<String> {
    let path = home.join("lib/quarkus/generated-bytecode.jar");
    let read = || -> Result<String> {
        let mut record = String::new();
        match zip::ZipArchive::new(File::open(&path)?)?.by_name(RECORD) {
            Err(zip::result::ZipError::FileNotFound) => 0,
            entry => entry?.take(MAX_RECORD_BYTES).read_to_string(&mut record)?,
        };
        Ok(record)
    };
    read().with_context(|| format!("cannot read the build options from {}", path.display()))
}

/// The record's options as lines of `keycloak.conf`. Both are Java properties, so escapes carry over.
fn build_options(record: &str) -> String {
    let is_bookkeeping =
        |line: &str| ["provider.file.", "optimized=", "profile="].iter().any(|key| line.starts_with(key));
    let options = record.lines().filter_map(|line| line.strip_prefix("kc.")).filter(|line| !is_bookkeeping(line));
    options.flat_map(|line| [line, "\n"]).collect()
}

fn finish(mut command: Command) -> Result<()> {
    let mut build = command.spawn().context("cannot run kc.sh")?;
    let started = Instant::now();
    while started.elapsed() < TIMEOUT {
        if let Some(status) = build.try_wait()? {
            ensure!(status.success(), "kc.sh build failed ({status})");
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    // Its JVM ends with the container.
    build.kill()?;
    bail!("kc.sh build took more than {} s", TIMEOUT.as_secs())
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_carry_over_and_bookkeeping_does_not() {
        let record = "# Auto-generated\nkc.db=postgres\nkc.features=a\\:v2,b\nkc.optimized=true\n\
                      kc.provider.file.x.jar.last-modified=1\nquarkus.profile=prod\nkc.profile=prod\n";
        assert_eq!(super::build_options(record), "db=postgres\nfeatures=a\\:v2,b\n");
    }
}
