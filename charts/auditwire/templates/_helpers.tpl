{{/* Namespaced objects have the fixed name that the operator knows, so a namespace holds one release. */}}
{{- define "auditwire.name" -}}auditwire-operator{{- end }}

{{- define "auditwire.clusterName" -}}auditwire-operator-{{ .Release.Namespace }}{{- end }}

{{- define "auditwire.selector" -}}
app.kubernetes.io/name: {{ include "auditwire.name" . }}
{{- end }}

{{- define "auditwire.labels" -}}
{{ include "auditwire.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "auditwire.metadata" -}}
name: {{ include "auditwire.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "auditwire.labels" . | nindent 2 }}
{{- end }}

{{- define "auditwire.subjects" -}}
- kind: ServiceAccount
  name: {{ include "auditwire.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
