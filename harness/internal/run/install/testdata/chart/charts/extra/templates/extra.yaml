apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
data: {answer: "yes", literal: "${version}"}
