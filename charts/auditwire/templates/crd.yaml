{{- if .Values.crds.install }}
{{- /* A template, because Helm never upgrades crds/. Kept, because deleting it deletes every channel. */}}
{{- $crd := .Files.Get "files/auditchannels.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
