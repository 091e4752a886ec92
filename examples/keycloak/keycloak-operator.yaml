# For Keycloak's own operator. Only the last block concerns Auditwire.
apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata:
  name: keycloak
spec:
  instances: 2
  db:
    vendor: postgres
    host: postgres
    usernameSecret: {name: keycloak-db, key: username}
    passwordSecret: {name: keycloak-db, key: password}
  http:
    tlsSecret: keycloak-tls
  hostname:
    hostname: https://login.example.com
  unsupported:
    podTemplate:
      metadata:
        labels:
          auditwire.dev/inject: "true"
