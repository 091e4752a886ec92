#!/bin/sh
# A compiler wrapper that adds libFuzzer's coverage counters. Given to cargo for the workspace's own
# crates only, it needs no nightly toolchain and rebuilds no dependency.
exec "$@" -Copt-level=1 -Cdebug-assertions=on -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
