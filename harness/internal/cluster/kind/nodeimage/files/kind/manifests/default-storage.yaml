# kind insists on applying this file. The harness removes the class, and supplies its own.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
provisioner: kubernetes.io/no-provisioner
