# shellcheck shell=bash
# What tests/images.sh needs.

apt_install buildah busybox-static
