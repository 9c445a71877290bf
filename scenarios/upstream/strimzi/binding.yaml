# A release's files put the operator in myproject. This lets it work in the run's namespace too.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: strimzi-watches-here, namespace: "${namespace}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: strimzi-cluster-operator-namespaced}
subjects: [{kind: ServiceAccount, name: strimzi-cluster-operator, namespace: myproject}]
