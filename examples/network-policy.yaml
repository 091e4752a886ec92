# For a Keycloak namespace that denies egress by default. Drain pods carry none of Keycloak's
# labels, so each rule is needed twice. Replace the last peer with your destinations.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: auditwire-sidecars
spec:
  podSelector:
    matchLabels: {auditwire.dev/inject: "true"}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: auditwire}
      ports: [{port: 9444}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kafka}
      ports: [{port: 9092}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: auditwire-drain-pods
spec:
  podSelector:
    matchLabels: {auditwire.dev/drain: "true"}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: auditwire}
      ports: [{port: 9444}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kafka}
      ports: [{port: 9092}]
