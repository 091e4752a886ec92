//! Scenarios that take too long for every run: `make test-cluster-extended`.

mod figures;
mod shapes;
mod upgrades;
