{{- range $path, $_ := .Files.Glob "analysis/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
