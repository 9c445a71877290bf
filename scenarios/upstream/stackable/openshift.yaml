# On OpenShift everybody may read ClusterRoles, and the OLM package counts on that.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reads-cluster-roles}
rules: [{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reads-cluster-roles}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reads-cluster-roles}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
