# shellcheck shell=bash
# What compiling and linting need.

need cargo java javac mvn
# librdkafka is built from source, against the system's OpenSSL.
apt_install build-essential pkg-config libssl-dev zlib1g-dev shellcheck

for tool in clippy fmt; do
    if ! cargo "$tool" --version >/dev/null 2>&1; then
        need rustup
        step "adding clippy and rustfmt" rustup component add clippy rustfmt
    fi
done
