apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {matchLabels: {app: charted}}
  template:
    metadata: {labels: {app: charted}}
    spec:
      containers:
        - name: manager
          image: example.com/widgets:{{ .Values.version }}
          readinessProbe: {httpGet: {port: 1}} # never ready
  strategy: {type: Recreate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shared}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: example.com/widgets:1, env: [{name: EXIT, value: "0"}]}]
