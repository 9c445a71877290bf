apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: "widgets.v${version}"}
spec:
  displayName: Widgets
  version: ${version}.0.0
  replaces: widgets.v1
  installModes: [{type: OwnNamespace, supported: true}, {type: AllNamespaces, supported: false}]
  customresourcedefinitions:
    owned: [{name: widgets.example.com, kind: Widget, version: v1}]
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: bundled
          rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"]}]
      clusterPermissions:
        - serviceAccountName: bundled
          rules: [{apiGroups: [example.com], resources: [widgets], verbs: ["*"]}]
      deployments:
        - name: bundled
          spec:
            selector: {matchLabels: {app: bundled}}
            template:
              metadata: {labels: {app: bundled}}
              spec:
                serviceAccountName: bundled
                containers:
                  - name: manager
                    image: example.com/widgets:${version}
                    env:
                      - name: GREETING
                        valueFrom: {fieldRef: {fieldPath: "metadata.annotations['olm.targetNamespaces']"}}
  webhookdefinitions:
    - type: ValidatingAdmissionWebhook
      generateName: widgets.example.com
      deploymentName: bundled
      targetPort: 9443
      webhookPath: /validate
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Ignore
      rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]
