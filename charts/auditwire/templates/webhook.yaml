apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "auditwire.clusterName" . }}
  labels: {{- include "auditwire.labels" . | nindent 4 }}
webhooks:
  - name: inject.auditwire.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    timeoutSeconds: 15
    # The operator fills in caBundle.
    clientConfig:
      service:
        name: {{ include "auditwire.name" . }}
        namespace: {{ .Release.Namespace | quote }}
        path: /inject
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
    objectSelector:
      matchLabels:
        auditwire.dev/inject: "true"
    {{- with .Values.watchNamespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
