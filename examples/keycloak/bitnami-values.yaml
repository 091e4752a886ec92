# Values for Bitnami's keycloak chart. Its home folder, /opt/bitnami/keycloak, is recognised.
podLabels:
  auditwire.dev/inject: "true"
