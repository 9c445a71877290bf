#!/bin/sh
# Stands in for csi-provisioner and the driver behind it, under their ServiceAccount.
# Kubernetes names the provisioner on a PVC only if its StorageClass exists.
while :; do
  kubectl get persistentvolumeclaims --all-namespaces --watch --output 'jsonpath={.metadata.namespace} {.metadata.name} {.metadata.uid} {.status.phase} {.metadata.annotations.volume\.kubernetes\.io/storage-provisioner}{"\n"}' |
    while read -r namespace name uid phase provisioner; do
      [ "$phase $provisioner" = "Pending secrets.stackable.tech" ] && mkdir "/tmp/$uid" 2>/dev/null || continue
      kubectl create --validate=false --filename - <<EOF || rmdir "/tmp/$uid"
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-$uid}
spec:
  storageClassName: secrets.stackable.tech
  claimRef: {namespace: $namespace, name: $name, uid: $uid}
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  hostPath: {path: /tmp/secrets/$uid, type: DirectoryOrCreate}
EOF
    done
  sleep 1
done
