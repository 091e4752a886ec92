//! Randomness that a failure report can repeat.

use std::env;

/// A generator with a fresh seed, or the one in `AUDITWIRE_SEED`. The seed is printed.
pub fn rng() -> fastrand::Rng {
    let seed = match env::var("AUDITWIRE_SEED") {
        Ok(text) => text.parse().expect("AUDITWIRE_SEED is a whole number"),
        Err(_) => fastrand::u64(..),
    };
    eprintln!("AUDITWIRE_SEED={seed} repeats this run's choices");
    fastrand::Rng::with_seed(seed)
}
