[[include 0 "install" (identity "{{ .Release.Name }}-operator" "{{ .Release.Namespace }}")]]
