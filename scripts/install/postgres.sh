# shellcheck shell=bash
# PostgreSQL in $CACHE/postgres. Debian's package would also start a server of its own.

conda_install "$CACHE/postgres" postgresql=17
