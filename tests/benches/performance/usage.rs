//! What the kernel has counted for a process.

use std::fs;

/// The unit of CPU time in `/proc`, fixed by Linux's interface to programs.
const TICKS_PER_SECOND: f64 = 100.0;

/// User and system time of all its threads. It can still be read from a child that has ended.
pub fn cpu_seconds(process: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).expect("the process exists");
    let (_, after_name) = stat.rsplit_once(')').expect("a name in brackets");
    let user_and_system = after_name.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().expect("a number")).sum::<f64>() / TICKS_PER_SECOND
}

/// The most memory that it has had resident, unless it has ended.
pub fn peak_rss_mib(process: u32) -> Option<f64> {
    let kib = field(&format!("/proc/{process}/status"), "VmHWM")?;
    Some(kib.trim_end_matches(" kB").parse::<f64>().ok()? / 1024.0)
}

pub fn machine() -> String {
    let cores = std::thread::available_parallelism().map_or(0, usize::from);
    format!("{cores} cores of {}", field("/proc/cpuinfo", "model name").unwrap_or_else(|| "an unnamed CPU".into()))
}

fn field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
    Some(value.trim().to_owned())
}
