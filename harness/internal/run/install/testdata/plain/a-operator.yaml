# The workload comes before its account on purpose.
apiVersion: apps/v1
kind: Deployment
metadata: {name: widgets}
spec:
  selector: {matchLabels: {app: widgets}}
  template:
    metadata: {labels: {app: widgets}}
    spec:
      serviceAccountName: widgets
      containers:
        - name: manager
          image: example.com/widgets:${version}
          env:
            - {name: GREETING, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, value: "${namespace}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "only-in-${version}"}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: widgets}
