# A stock Keycloak. The one line that concerns Auditwire is the label auditwire.dev/inject.
# It keeps its data in the pod, so it is for trying things out. First:
#   kubectl create secret generic keycloak-admin --from-literal=password=…
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: keycloak
spec:
  serviceName: keycloak
  selector:
    matchLabels:
      app: keycloak
  template:
    metadata:
      labels:
        app: keycloak
        auditwire.dev/inject: "true"
    spec:
      containers:
        - name: keycloak
          image: quay.io/keycloak/keycloak:26.7.3
          args: [start]
          env:
            - {name: KC_DB, value: dev-file}
            - {name: KC_CACHE, value: local}
            - {name: KC_HTTP_ENABLED, value: "true"}
            - {name: KC_HOSTNAME_STRICT, value: "false"}
            - {name: KC_HEALTH_ENABLED, value: "true"}
            - {name: KC_BOOTSTRAP_ADMIN_USERNAME, value: admin}
            - name: KC_BOOTSTRAP_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: keycloak-admin, key: password}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {port: 9000, path: /health/ready}
            periodSeconds: 5
            timeoutSeconds: 10
          resources:
            limits: {memory: 1500Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: keycloak
spec:
  selector:
    app: keycloak
  ports:
    - {name: http, port: 8080}
