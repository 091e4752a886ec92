# Every event of this namespace's Keycloak pods, to an existing Kafka topic.
apiVersion: auditwire.dev/v1alpha1
kind: AuditChannel
metadata:
  name: siem
spec:
  destination:
    kafka:
      brokers: ["kafka:9092"]
      topic: keycloak-events
