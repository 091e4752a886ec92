//! Makes this program runnable in an image with an older C library, or with none.
//!
//! The next step runs `loader --library-path TOOLS installer`. Unlike `LD_LIBRARY_PATH`, that flag
//! does not reach the shell and the JVM that the installer starts.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::{JAR, files};

pub fn run(jar: &Path, tools: &Path) -> Result<()> {
    files::remove(tools)?;
    fs::create_dir_all(tools)?;
    files::copy(jar, &tools.join(JAR))?;
    files::copy(&std::env::current_exe()?, &tools.join("installer"))?;

    let maps = fs::read_to_string("/proc/self/maps")?;
    let mapped: BTreeSet<_> = maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..]))).collect();
    for path in mapped {
        match path.file_name().and_then(OsStr::to_str) {
            Some(name) if name.starts_with("ld-") => files::copy(path, &tools.join("loader"))?,
            Some(name) if name.contains(".so") => files::copy(path, &tools.join(name))?,
            _ => {}
        }
    }
    Ok(())
}
