# Chart values for an operator inside a mesh. Its two ports speak TLS of their own, the API server
# is outside the mesh, and replicas call each other by pod address: so the proxy must let them be.
operator:
  podAnnotations:
    traffic.sidecar.istio.io/excludeInboundPorts: "9443,9444"
    traffic.sidecar.istio.io/excludeOutboundPorts: "9444"
    config.linkerd.io/skip-inbound-ports: "9443,9444"
    config.linkerd.io/skip-outbound-ports: "9444"
