apiVersion: v1
kind: Secret
metadata: {name: shipped}
stringData: {password: shipped-in-the-bundle}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shipped}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: shipped}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: shipped}
value: 1
