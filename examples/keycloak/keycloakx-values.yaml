# Values for codecentric's keycloakx chart. Only podLabels concerns Auditwire.
command: [/opt/keycloak/bin/kc.sh, start]
podLabels:
  auditwire.dev/inject: "true"
