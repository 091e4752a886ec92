# shellcheck shell=bash
# Helm and kubectl, in $CACHE/helm/bin.

conda_install "$CACHE/helm" kubernetes-helm=4 kubernetes-client=1.34
