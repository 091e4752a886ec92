# Every event, to an existing RabbitMQ exchange with a queue bound to it. First:
#   kubectl create secret generic rabbitmq --from-literal=username=… --from-literal=password=…
#   kubectl label secret rabbitmq auditwire.dev/credentials=true
apiVersion: auditwire.dev/v1alpha1
kind: AuditChannel
metadata:
  name: crm
spec:
  destination:
    rabbitmq:
      url: amqp://rabbitmq:5672/%2f
      exchange: keycloak
      routingKey: "{kind}.{realm}.{type}"
      auth:
        secretRef:
          name: rabbitmq
