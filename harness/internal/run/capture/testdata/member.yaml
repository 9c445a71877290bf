# One custom resource and the nine objects under it, at the size that a real cluster's have.
- apiVersion: example.com/v1
  kind: Cache
  metadata: {name: NAME, namespace: db, uid: NAME, generation: 1, resourceVersion: "1", creationTimestamp: &made "2025-03-01T10:00:00Z"}
  spec: {replicas: 3, image: &image "example.com/cache:7.2.0", storage: {size: 1Gi}}
  status: {phase: PHASE, observedGeneration: 1}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: &child
    name: NAME
    namespace: db
    creationTimestamp: *made
    resourceVersion: "2"
    labels: &labels {app.kubernetes.io/name: cache, app.kubernetes.io/instance: NAME, app.kubernetes.io/managed-by: cache-operator}
    ownerReferences: [{apiVersion: example.com/v1, kind: Cache, name: NAME, uid: NAME, controller: true, blockOwnerDeletion: true}]
  spec:
    replicas: 3
    selector: {matchLabels: *labels}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
    volumeClaimTemplates: [{metadata: {name: data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: standard, volumeMode: Filesystem}}]
    template:
      metadata: {labels: *labels}
      spec: &pod
        nodeName: worker
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        serviceAccountName: default
        terminationGracePeriodSeconds: 30
        tolerations:
          - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
          - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
        containers:
          - name: cache
            image: *image
            imagePullPolicy: IfNotPresent
            env: [{name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}, {name: MODE, value: replicated}]
            ports: [{containerPort: 6379, name: cache, protocol: TCP}]
            readinessProbe: {failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1, tcpSocket: {port: 6379}}
            resources: {requests: {cpu: 100m, memory: 128Mi}}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            volumeMounts: [{mountPath: /etc/cache, name: config}, {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-x, readOnly: true}]
        volumes:
          - {name: config, configMap: {name: NAME, defaultMode: 420}}
          - name: kube-api-access-x
            projected:
              defaultMode: 420
              sources:
                - serviceAccountToken: {expirationSeconds: 3607, path: token}
                - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
                - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
  status: {replicas: 3, readyReplicas: 3, currentReplicas: 3, updatedReplicas: 3, availableReplicas: 3}
- {apiVersion: v1, kind: ConfigMap, metadata: *child, data: {cache.conf: "maxmemory 100mb\nappendonly yes\n"}}
- {apiVersion: v1, kind: Service, metadata: *child, spec: {clusterIP: None, selector: *labels, ports: [{name: cache, port: 6379, protocol: TCP, targetPort: 6379}]}}
- &pvc {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {<<: *child, name: data-NAME-0}, spec: *claim, status: {phase: Bound, capacity: {storage: 1Gi}}}
- {<<: *pvc, metadata: {<<: *child, name: data-NAME-1}}
- {<<: *pvc, metadata: {<<: *child, name: data-NAME-2}}
- &member
  apiVersion: v1
  kind: Pod
  metadata: {<<: *child, name: NAME-0}
  spec: *pod
  status:
    phase: PHASE
    hostIP: 10.0.0.1
    podIP: 10.244.0.1
    qosClass: Burstable
    startTime: *made
    conditions:
      - &condition {type: PodReadyToStartContainers, status: "True", lastProbeTime: null, lastTransitionTime: *made}
      - {<<: *condition, type: Initialized}
      - {<<: *condition, type: Ready}
      - {<<: *condition, type: ContainersReady}
      - {<<: *condition, type: PodScheduled}
    containerStatuses: [{name: cache, image: *image, imageID: *image, ready: true, started: true, restartCount: 0, lastState: {}, state: {running: {startedAt: *made}}}]
- {<<: *member, metadata: {<<: *child, name: NAME-1}}
- {<<: *member, metadata: {<<: *child, name: NAME-2}}
