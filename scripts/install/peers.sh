# shellcheck shell=bash
# The programs that the benchmarks compare the dispatcher with.

apt_install kcat rsyslog rsyslog-kafka
