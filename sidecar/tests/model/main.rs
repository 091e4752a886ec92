//! The real spool and channels on virtual time, over a simulated disk and scripted destinations.

mod delivery;
mod disk;
mod receiver;
mod retention;
mod storm;
mod world;
