//! The steps of an installation. The kubelet may run them again after any of them, or halfway.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::{JAR, build, files};

/// How one of Keycloak's folders can be changed.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Access {
    /// Keycloak's container mounts a copy from the work folder over it.
    Copy,
    /// It is one of the pod's own emptyDir volumes.
    InPlace,
    /// It is a volume that is read-only, or that outlives the pod.
    Fixed,
}

#[derive(clap::Args)]
pub struct Installation {
    /// Keycloak's home folder.
    #[arg(long)]
    home: PathBuf,
    /// The shared folder, which holds the staged tools.
    #[arg(long)]
    work: PathBuf,
    #[arg(long)]
    providers: Access,
    #[arg(long)]
    quarkus: Access,
}

impl Installation {
    /// Fills the copies, so that whatever happens next, Keycloak finds what its image has.
    pub fn seed(&self) -> Result<()> {
        let seeded = self.work.join("seeded");
        if seeded.exists() {
            return Ok(());
        }
        for folder in self.folders().into_iter().filter(|folder| folder.access == Access::Copy) {
            fs::create_dir_all(&folder.mounted)?;
            let original = self.home.join(folder.path);
            if original.exists() {
                files::copy(&original, &folder.mounted)?;
            }
        }
        Ok(fs::write(seeded, "")?)
    }

    /// Builds in a scratch folder, if there is anything to build. An error leaves Keycloak untouched.
    pub fn prepare(&self) -> Result<()> {
        let home = self.home.display();
        let is_home = self.home.join("bin/kc.sh").exists();
        ensure!(is_home, "{home}/bin/kc.sh does not exist (set the pod annotation auditwire.dev/keycloak-home)");
        if self.built().exists() || self.has_listener() {
            eprintln!("the listener is there already");
            return Ok(());
        }
        for Folder { path, access, mounted } in self.folders() {
            ensure!(
                access != Access::Fixed,
                "{home}/{path} is a volume other than an emptyDir (mount single files there)"
            );
            // Found out during the swap, it would leave half a build.
            let probe = mounted.join(".auditwire-probe");
            fs::write(&probe, "").with_context(|| format!("{home}/{path} cannot be written"))?;
            files::remove(&probe)?;
        }

        // A build that is killed for memory takes this process with it, and would do so every time.
        let attempted = self.work.join("attempted");
        ensure!(
            !attempted.exists(),
            "an earlier build failed or was killed (Keycloak's container may need more memory)"
        );
        fs::write(attempted, "")?;

        let scratch = self.work.join("scratch");
        let outcome = build::run(&self.home, &scratch, &self.work.join("tools").join(JAR));
        let outcome = outcome.and_then(|()| Ok(fs::rename(&scratch, self.built())?));
        files::remove(&scratch)?;
        outcome
    }

    /// Puts a finished build in place.
    pub fn swap(&self) -> Result<()> {
        let (built, used) = (self.built(), self.work.join("used"));
        if built.exists() {
            let [providers, quarkus] = self.folders();
            files::copy(&built.join(quarkus.path), &quarkus.mounted)?;
            files::copy(&built.join(providers.path).join(JAR), &providers.mounted.join(JAR))?;
            fs::rename(built, &used)?;
            eprintln!("the listener is built in");
        }
        files::remove(&used)
    }

    fn has_listener(&self) -> bool {
        let [providers, _] = self.folders();
        let names = fs::read_dir(providers.mounted).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let is_ours = |name: &str| name.starts_with(JAR.trim_end_matches(".jar")) && name.ends_with(".jar");
        names.into_iter().any(|name| is_ours(&name.to_string_lossy()))
    }

    fn built(&self) -> PathBuf {
        self.work.join("built")
    }

    fn folders(&self) -> [Folder; 2] {
        [("providers", "providers", self.providers), ("quarkus", "lib/quarkus", self.quarkus)].map(
            |(name, path, access)| {
                let mounted = if access == Access::Copy { self.work.join(name) } else { self.home.join(path) };
                Folder { path, access, mounted }
            },
        )
    }
}

struct Folder {
    /// Under Keycloak's home.
    path: &'static str,
    access: Access,
    /// Where this process finds what Keycloak's container will have there.
    mounted: PathBuf,
}
