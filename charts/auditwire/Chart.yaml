apiVersion: v2
name: auditwire
description: Delivers every Keycloak user and admin event to Kafka, RabbitMQ and other destinations
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are stable from 1.33, and report tokens name their pod.
kubeVersion: ">=1.33.0-0"
keywords: [keycloak, audit, kafka, rabbitmq]
