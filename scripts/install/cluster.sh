# shellcheck shell=bash
# What tests/cluster.sh needs: a container runtime, and Kubernetes in $CACHE/kubernetes/bin.

apt_install containerd runc containernetworking-plugins iptables iproute2 conntrack busybox-static openssl
conda_install "$CACHE/kubernetes" kubernetes-server=1.34 kubernetes-node=1.34 etcd coredns
