# How real operators report the state of their resources. Field names and words are from each
# project's source; the statuses are composed and model-labelled, not captured from a cluster.
# A stopped one has a spec that asks for that. A neutral one says nothing in words that operators agree on.
- kind: RedisCluster
  project: OT-CONTAINER-KIT/redis-operator
  ready:
    - {state: Ready, reason: RedisCluster is ready, readyLeaderReplicas: 3, readyFollowerReplicas: 3}
  unready:
    - {state: Initializing, reason: RedisCluster is initializing leaders}
    - {state: Bootstrap, reason: RedisCluster is bootstrapping, readyLeaderReplicas: 3, readyFollowerReplicas: 3}
    - {state: Failed, reason: too many nodes are unhealthy}
- kind: RedisReplication
  project: OT-CONTAINER-KIT/redis-operator
  neutral:
    - {masterNode: shop-0}
    - {}
- kind: RabbitmqCluster
  project: rabbitmq/cluster-operator
  # NoWarnings is False on a working cluster whose memory request and limit differ. Paused, it keeps its other conditions.
  ready:
    - {conditions: [{type: AllReplicasReady, status: "True", reason: AllPodsAreReady}, {type: ClusterAvailable, status: "True", reason: AtLeastOneEndpointAvailable}, {type: NoWarnings, status: "True", reason: NoWarnings}, {type: ReconcileSuccess, status: "True", reason: Success}]}
    - {conditions: [{type: AllReplicasReady, status: "True", reason: AllPodsAreReady}, {type: ClusterAvailable, status: "True", reason: AtLeastOneEndpointAvailable}, {type: NoWarnings, status: "False", reason: MemoryRequestAndLimitDifferent}, {type: ReconcileSuccess, status: "True", reason: Success}]}
  unready:
    - {conditions: [{type: AllReplicasReady, status: "False", reason: NotAllPodsReady}, {type: ClusterAvailable, status: "False", reason: NoEndpointsAvailable}, {type: NoWarnings, status: "True", reason: NoWarnings}, {type: ReconcileSuccess, status: "True", reason: Success}]}
    - {conditions: [{type: AllReplicasReady, status: "True", reason: AllPodsAreReady}, {type: ClusterAvailable, status: "True", reason: AtLeastOneEndpointAvailable}, {type: NoWarnings, status: "True", reason: NoWarnings}, {type: ReconcileSuccess, status: "False", reason: FailedReconcilePVC}]}
  stopped:
    - {conditions: [{type: AllReplicasReady, status: "False", reason: ScaledToZero}, {type: ClusterAvailable, status: "False", reason: NoEndpointsAvailable}, {type: NoWarnings, status: "True", reason: NoWarnings}, {type: ReconcileSuccess, status: "True", reason: Success}]}
- kind: Queue
  project: rabbitmq/messaging-topology-operator
  ready:
    - {conditions: [{type: Ready, status: "True", reason: SuccessfulCreateOrUpdate}]}
  unready:
    - {conditions: [{type: Ready, status: "False", reason: FailedCreateOrUpdate}]}
- kind: EMQX
  project: emqx/emqx-operator
  # A log, newest first. Every entry is True, the Progressing ones stay, and Ready is removed, never False. Times often tie.
  ready:
    - {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}, {type: Available, status: "True", lastTransitionTime: "2026-01-01T00:00:08Z"}, {type: CoreNodesReady, status: "True", lastTransitionTime: "2026-01-01T00:00:07Z"}, {type: CoreNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:01Z"}]}
    - {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}, {type: Available, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}, {type: ReplicantNodesReady, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}, {type: ReplicantNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}, {type: CoreNodesReady, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}, {type: CoreNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
  unready:
    - {conditions: [{type: CoreNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:01Z"}]}
    - {conditions: [{type: ReplicantNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:06Z"}, {type: CoreNodesReady, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}, {type: CoreNodesProgressing, status: "True", lastTransitionTime: "2026-01-01T00:00:01Z"}]}
- kind: Cluster
  project: cloudnative-pg/cloudnative-pg
  ready:
    - {phase: Cluster in healthy state, conditions: [{type: Ready, status: "True"}, {type: ContinuousArchiving, status: "True", reason: ContinuousArchivingSuccess}, {type: ConsistentSystemID, status: "True"}]}
  unready:
    - {phase: Setting up primary, conditions: [{type: Ready, status: "False"}]}
    - {phase: Creating a new replica, conditions: [{type: Ready, status: "False"}]}
    - {phase: Waiting for the instances to become active, conditions: [{type: Ready, status: "False"}]}
    - {phase: Failing over}
    - {phase: Switchover in progress}
    - {phase: Unable to create required cluster objects}
    - {phase: Cluster is unrecoverable and needs manual intervention}
    - {phase: Cluster has incomplete or invalid image catalog}
- kind: Backup
  project: cloudnative-pg/cloudnative-pg
  # Its phase "running" is work in progress, which the word alone cannot tell; it is left out.
  ready:
    - {phase: completed}
  unready:
    - {phase: pending}
    - {phase: finalizing}
    - {phase: failed}
    - {phase: walArchivingFailing}
- kind: Database
  project: cloudnative-pg/cloudnative-pg
  ready:
    - {applied: true}
  unready:
    - {applied: false, message: no such owner}
- kind: CassandraDatacenter
  project: k8ssandra/cass-operator
  ready:
    - {cassandraOperatorProgress: Ready, conditions: [{type: Healthy, status: "True"}, {type: Stopped, status: "False"}, {type: ReplacingNodes, status: "False"}, {type: Updating, status: "False"}, {type: RollingRestart, status: "False"}, {type: Resuming, status: "False"}, {type: ScalingDown, status: "False"}, {type: Valid, status: "True"}, {type: Initialized, status: "True"}, {type: Ready, status: "True"}, {type: RequiresUpdate, status: "False"}]}
  unready:
    - {cassandraOperatorProgress: Updating}
  stopped:
    - {cassandraOperatorProgress: Ready, conditions: [{type: Stopped, status: "True"}, {type: Ready, status: "False"}, {type: Initialized, status: "True"}, {type: Valid, status: "True"}, {type: Updating, status: "False"}]}
- kind: ScaledObject
  project: kedacore/keda
  # Active is False whenever there is no load.
  ready:
    - {conditions: [{type: Ready, status: "True"}, {type: Active, status: "False", reason: ScalerNotActive}, {type: Fallback, status: "False", reason: NoFallbackFound}, {type: Paused, status: "False"}]}
    - {conditions: [{type: Ready, status: "True"}, {type: Active, status: "True", reason: ScalerActive}, {type: Fallback, status: "False", reason: NoFallbackFound}, {type: Paused, status: "Unknown"}]}
  unready:
    - {conditions: [{type: Ready, status: "False", reason: ScaledObjectCheckFailed}, {type: Active, status: "Unknown", reason: UnknownState}, {type: Fallback, status: "False", reason: NoFallbackFound}]}
    - {conditions: [{type: Ready, status: "Unknown", reason: PartialTriggerError}, {type: Active, status: "True", reason: ScalerActive}]}
  stopped:
    - {conditions: [{type: Ready, status: "True"}, {type: Active, status: "Unknown"}, {type: Fallback, status: "False", reason: NoFallbackFound}, {type: Paused, status: "True", reason: ScaledObjectPaused}]}
- kind: MariaDB
  project: mariadb-operator/mariadb-operator
  ready:
    - {conditions: [{type: Ready, status: "True", reason: StatefulSetReady}, {type: Updated, status: "True", reason: Updated}]}
  unready:
    - {conditions: [{type: Ready, status: "False", reason: StatefulSetNotReady}]}
    - {conditions: [{type: Ready, status: "False", reason: Failed}]}
    - {conditions: [{type: Ready, status: "False", reason: Healthy}]}
  stopped:
    - {conditions: [{type: Ready, status: "False", reason: Suspended}]}
- kind: PerconaServerMongoDB
  project: percona/percona-server-mongodb-operator
  # Each state that it has been in stays as a True condition, with its first time; only state is current.
  ready:
    - {state: ready, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}]}
    - {state: ready, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: error, status: "True", reason: ErrorReconcile, lastTransitionTime: "2026-01-01T00:00:03Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}]}
    - {state: ready, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}, {type: error, status: "True", reason: ErrorReconcile, lastTransitionTime: "2026-01-01T00:00:09Z"}]}
  unready:
    - {state: initializing, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
    - {state: initializing, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}]}
    - {state: error, message: "Error: no primary", conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}, {type: error, status: "True", reason: ErrorReconcile, lastTransitionTime: "2026-01-01T00:00:09Z"}]}
    - {state: stopping}
  stopped:
    - {state: paused, conditions: [{type: initializing, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: ready, status: "True", lastTransitionTime: "2026-01-01T00:00:03Z"}, {type: stopping, status: "True", lastTransitionTime: "2026-01-01T00:00:06Z"}, {type: paused, status: "True", lastTransitionTime: "2026-01-01T00:00:09Z"}]}
- kind: Prometheus
  project: prometheus-operator/prometheus-operator
  # A condition's status can be Degraded.
  ready:
    - {paused: false, conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]}
  unready:
    - {paused: false, conditions: [{type: Available, status: "Degraded"}, {type: Reconciled, status: "True"}]}
    - {paused: false, conditions: [{type: Available, status: "False"}, {type: Reconciled, status: "True"}]}
    - {paused: false, conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "False"}]}
  neutral:
    - {paused: true}
- kind: RayCluster
  project: ray-project/kuberay
  ready:
    - {state: ready, conditions: [{type: HeadPodReady, status: "True", reason: HeadPodRunningAndReady}, {type: RayClusterProvisioned, status: "True", reason: AllPodRunningAndReadyFirstTime}, {type: RayClusterSuspended, status: "False"}, {type: RayClusterSuspending, status: "False"}]}
  unready:
    - {conditions: [{type: HeadPodReady, status: "False", reason: HeadPodNotFound}, {type: RayClusterProvisioned, status: "False", reason: RayClusterPodsProvisioning}]}
    - {conditions: [{type: HeadPodReady, status: "True"}, {type: RayClusterProvisioned, status: "True"}, {type: ReplicaFailure, status: "True"}]}
    - {state: failed}
  stopped:
    - {state: suspended, conditions: [{type: HeadPodReady, status: "False", reason: HeadPodNotFound}, {type: RayClusterProvisioned, status: "False"}, {type: RayClusterSuspended, status: "True"}, {type: RayClusterSuspending, status: "False"}]}
- kind: RayJob
  project: ray-project/kuberay
  ready:
    - {jobStatus: SUCCEEDED, jobDeploymentStatus: Complete}
    - {jobStatus: RUNNING, jobDeploymentStatus: Running}
  unready:
    - {jobDeploymentStatus: Initializing}
    - {jobDeploymentStatus: ValidationFailed}
    - {jobStatus: FAILED, jobDeploymentStatus: Failed}
  stopped:
    - {jobDeploymentStatus: Suspended}
- kind: OpenSearchCluster
  project: opensearch-project/opensearch-k8s-operator
  ready:
    - {phase: RUNNING, health: green, initialized: true}
    - {phase: RUNNING, health: yellow, initialized: true}
  unready:
    - {phase: PENDING}
    - {phase: UPGRADING, health: green, initialized: true}
    - {phase: RUNNING, health: red, initialized: true}
- kind: OpensearchUser
  project: opensearch-project/opensearch-k8s-operator
  unready:
    - {state: PENDING}
    - {state: ERROR}
  neutral:
    - {state: CREATED}
- kind: SolrCloud
  project: apache/solr-operator
  # Counts only. backupRestoreReady is False without a backup repository.
  neutral:
    - {replicas: 3, readyReplicas: 3, upToDateNodes: 3, backupRestoreReady: false}
    - {replicas: 3, readyReplicas: 1, upToDateNodes: 3, backupRestoreReady: false}
- kind: SolrPrometheusExporter
  project: apache/solr-operator
  ready:
    - {ready: true}
  unready:
    - {ready: false}
- kind: FlinkDeployment
  project: apache/flink-kubernetes-operator
  ready:
    - {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}, reconciliationStatus: {state: DEPLOYED}, conditions: [{type: Running, status: "True"}]}
  unready:
    - {lifecycleState: DEPLOYED, jobManagerDeploymentStatus: DEPLOYING, reconciliationStatus: {state: DEPLOYED}}
    - {lifecycleState: DEPLOYED, jobManagerDeploymentStatus: DEPLOYED_NOT_READY}
    - {lifecycleState: UPGRADING, jobManagerDeploymentStatus: MISSING, reconciliationStatus: {state: UPGRADING}}
    - {lifecycleState: FAILED, jobManagerDeploymentStatus: ERROR, error: the image cannot be pulled}
  stopped:
    - {lifecycleState: SUSPENDED, jobManagerDeploymentStatus: MISSING}
- kind: Kafka
  project: strimzi/strimzi-kafka-operator
  # It swaps Ready for NotReady, both True. A working cluster may have several Warning conditions.
  ready:
    - {conditions: [{type: Ready, status: "True"}]}
    - {conditions: [{type: Warning, status: "True", reason: KafkaStorage}, {type: Warning, status: "True", reason: KafkaMinInsyncReplicas}, {type: Ready, status: "True"}]}
  unready:
    - {conditions: [{type: NotReady, status: "True"}]}
    - {conditions: [{type: Warning, status: "True", reason: KafkaStorage}, {type: NotReady, status: "True"}]}
  stopped:
    - {conditions: [{type: ReconciliationPaused, status: "True"}]}
- kind: ZookeeperCluster
  project: stackabletech/zookeeper-operator
  ready:
    - {conditions: [{type: Available, status: "True"}, {type: ReconciliationPaused, status: "False"}, {type: Stopped, status: "False"}]}
  unready:
    - {conditions: [{type: Available, status: "False"}, {type: ReconciliationPaused, status: "False"}, {type: Stopped, status: "False"}]}
  stopped:
    - {conditions: [{type: Available, status: "True"}, {type: ReconciliationPaused, status: "False"}, {type: Stopped, status: "True"}]}
    - {conditions: [{type: Available, status: "True"}, {type: ReconciliationPaused, status: "True"}, {type: Stopped, status: "False"}]}
- kind: InnoDBCluster
  project: mysql/mysql-operator
  ready:
    - {cluster: {status: ONLINE, onlineInstances: 3}}
  unready:
    - {cluster: {status: PENDING, onlineInstances: 0}}
    - {cluster: {status: INITIALIZING, onlineInstances: 0}}
    - {cluster: {status: ONLINE_PARTIAL, onlineInstances: 2}}
    - {cluster: {status: OFFLINE, onlineInstances: 0}}
    - {cluster: {status: INVALID, onlineInstances: 0}}
  neutral:
    - {cluster: {status: NO_QUORUM, onlineInstances: 1}}
- kind: ArgoCD
  project: argoproj-labs/argocd-operator
  # A component that is switched off is Unknown.
  ready:
    - {phase: Available, applicationController: Running, applicationSetController: Unknown, redis: Running, repo: Running, server: Running, sso: Unknown, conditions: [{type: Reconciled, status: "True", reason: Success}]}
  unready:
    - {phase: Pending, server: Pending, redis: Running, conditions: [{type: Reconciled, status: "True", reason: Success}]}
    - {phase: Failed, conditions: [{type: Reconciled, status: "False", reason: ErrorOccurred}]}
- kind: GitRepository
  project: fluxcd/source-controller
  ready:
    - {conditions: [{type: Ready, status: "True"}, {type: ArtifactInStorage, status: "True"}]}
  unready:
    - {conditions: [{type: Reconciling, status: "True", reason: Progressing}, {type: Ready, status: "Unknown", reason: Progressing}]}
    - {conditions: [{type: Ready, status: "False"}, {type: FetchFailed, status: "True"}, {type: ArtifactInStorage, status: "True"}]}
    - {conditions: [{type: Stalled, status: "True"}, {type: Ready, status: "False"}]}
- kind: Grafana
  project: grafana/grafana-operator
  ready:
    - {stage: complete, stageStatus: success, conditions: [{type: GrafanaReady, status: "True", reason: GrafanaReady}]}
  unready:
    - {stage: deployment, stageStatus: in progress}
    - {stage: ingress, stageStatus: failed, lastMessage: no host}
- kind: GrafanaDashboard
  project: grafana/grafana-operator
  ready:
    - {conditions: [{type: DashboardSynchronized, status: "True", reason: ApplySuccessful}]}
  unready:
    - {conditions: [{type: DashboardSynchronized, status: "False", reason: ApplyFailed}]}
    - {conditions: [{type: InvalidSpec, status: "True", reason: InvalidModelResolution}]}
  stopped:
    - {conditions: [{type: Suspended, status: "True", reason: ApplySuspended}]}
  neutral:
    - {NoMatchingInstances: true, conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply}]}
- kind: Authorino
  project: Kuadrant/authorino-operator
  ready:
    - {conditions: [{type: Ready, status: "True"}]}
  unready:
    - {conditions: [{type: Ready, status: "False"}]}
- kind: OpenTelemetryCollector
  project: open-telemetry/opentelemetry-operator
  neutral:
    - {version: 0.120.0, scale: {replicas: 1, statusReplicas: 1/1}}
- kind: AnsibleResource
  project: operator-framework/ansible-operator-plugins
  # Any kind of an Ansible operator, such as AWX. Running is True both during and after a run.
  ready:
    - {conditions: [{type: Failure, status: "False"}, {type: Running, status: "True", reason: Successful}, {type: Successful, status: "True", reason: Successful}]}
  unready:
    - {conditions: [{type: Failure, status: "True", reason: Failed}, {type: Running, status: "False", reason: Running}, {type: Successful, status: "False"}]}
- kind: Elasticsearch
  project: elastic/cloud-on-k8s
  # ResourcesAwareManagement is False when the pods have no resource limits to read.
  ready:
    - {phase: Ready, health: green, conditions: [{type: ReconciliationComplete, status: "True"}, {type: RunningDesiredVersion, status: "True"}, {type: ElasticsearchIsReachable, status: "True"}, {type: ResourcesAwareManagement, status: "True"}]}
    - {phase: Ready, health: yellow, conditions: [{type: ReconciliationComplete, status: "True"}, {type: RunningDesiredVersion, status: "True"}, {type: ElasticsearchIsReachable, status: "True"}, {type: ResourcesAwareManagement, status: "False"}]}
  unready:
    - {phase: ApplyingChanges, health: unknown, conditions: [{type: ReconciliationComplete, status: "False"}, {type: RunningDesiredVersion, status: "Unknown"}, {type: ElasticsearchIsReachable, status: "False"}]}
    - {phase: MigratingData, health: green}
    - {phase: Stalled, health: green}
    - {phase: Invalid}
    - {phase: Ready, health: red}
- kind: Kibana
  project: elastic/cloud-on-k8s
  ready:
    - {health: green}
  unready:
    - {health: red}
- kind: CrateDB
  project: crate/crate-operator
  ready:
    - {crateDBStatus: {health: GREEN}}
  unready:
    - {crateDBStatus: {health: RED}}
    - {crateDBStatus: {health: UNREACHABLE}}
  stopped:
    - {crateDBStatus: {health: SUSPENDED}}
- kind: Dragonfly
  project: dragonflydb/dragonfly-operator
  ready:
    - {phase: Ready}
    - {phase: ready}
  unready:
    - {phase: Configuring}
    - {phase: RollingUpdate}
  neutral:
    - {phase: ResourcesCreated}
- kind: ZookeeperCluster
  project: pravega/zookeeper-operator
  ready:
    - {conditions: [{type: PodsReady, status: "True"}, {type: Upgrading, status: "False"}, {type: Error, status: "False"}]}
  unready:
    - {conditions: [{type: PodsReady, status: "False"}, {type: Upgrading, status: "False"}, {type: Error, status: "False"}]}
    - {conditions: [{type: PodsReady, status: "True"}, {type: Upgrading, status: "True"}, {type: Error, status: "False"}]}
    - {conditions: [{type: PodsReady, status: "True"}, {type: Upgrading, status: "False"}, {type: Error, status: "True"}]}
- kind: MongoDBCommunity
  project: mongodb/mongodb-kubernetes-operator
  ready:
    - {phase: Running}
  unready:
    - {phase: Pending, message: members are starting}
    - {phase: Failed, message: no such Secret}
- kind: postgresql
  project: zalando/postgres-operator
  ready:
    - {PostgresClusterStatus: Running}
  unready:
    - {PostgresClusterStatus: Creating}
    - {PostgresClusterStatus: Updating}
    - {PostgresClusterStatus: CreateFailed}
    - {PostgresClusterStatus: SyncFailed}
    - {PostgresClusterStatus: UpdateFailed}
    - {PostgresClusterStatus: Invalid}
- kind: FoundationDBCluster
  project: FoundationDB/fdb-kubernetes-operator
  # Booleans that are left out when false.
  ready:
    - {configured: true, health: {available: true, healthy: true, fullReplication: true}, generations: {reconciled: 1}}
  neutral:
    - {health: {}, generations: {needsConfigurationChange: 1, needsGrow: 1}}
- kind: SparkApplication
  project: kubeflow/spark-operator
  ready:
    - {applicationState: {state: COMPLETED}}
    - {applicationState: {state: RUNNING}}
  unready:
    - {applicationState: {state: SUBMITTED}}
    - {applicationState: {state: PENDING_RERUN}}
    - {applicationState: {state: SUBMISSION_FAILED, errorMessage: no such class}}
    - {applicationState: {state: FAILING}}
  stopped:
    - {applicationState: {state: SUSPENDED}}
- kind: ScheduledSparkApplication
  project: kubeflow/spark-operator
  unready:
    - {scheduleState: FailedValidation, reason: bad schedule}
  neutral:
    - {scheduleState: Scheduled}
- kind: SparkApplication
  project: apache/spark-kubernetes-operator
  # It keeps its past states beside the current one.
  ready:
    - {currentState: {currentStateSummary: RunningHealthy}, stateTransitionHistory: {"0": {currentStateSummary: Submitted}, "1": {currentStateSummary: DriverRequested}}}
  unready:
    - {currentState: {currentStateSummary: SchedulingFailure}}
    - {currentState: {currentStateSummary: Failed}, stateTransitionHistory: {"3": {currentStateSummary: RunningHealthy}}}
  neutral:
    - {currentState: {currentStateSummary: DriverRequested}}
    - {currentState: {currentStateSummary: DriverStartTimedOut}}
    - {currentState: {currentStateSummary: ResourceReleased}}
- kind: MySQLCluster
  project: cybozu-go/moco
  ready:
    - {conditions: [{type: Initialized, status: "True"}, {type: Available, status: "True"}, {type: Healthy, status: "True"}, {type: StatefulSetReady, status: "True"}, {type: ReconcileSuccess, status: "True"}, {type: ReconciliationActive, status: "True"}, {type: ClusteringActive, status: "True"}]}
  unready:
    - {conditions: [{type: Initialized, status: "True"}, {type: Available, status: "True"}, {type: Healthy, status: "False"}, {type: StatefulSetReady, status: "False"}, {type: ReconcileSuccess, status: "True"}]}
    - {conditions: [{type: Initialized, status: "False"}, {type: Available, status: "False"}, {type: Healthy, status: "False"}, {type: ReconcileSuccess, status: "True"}]}
    - {conditions: [{type: Initialized, status: "True"}, {type: Available, status: "True"}, {type: Healthy, status: "True"}, {type: ReconcileSuccess, status: "False"}]}
- kind: DaskCluster
  project: dask/dask-kubernetes
  # Created comes before Running here, and is the end state of an OpensearchUser.
  ready:
    - {phase: Running}
  unready:
    - {phase: Pending}
    - {phase: Error}
  neutral:
    - {phase: Created}
- kind: DaskJob
  project: dask/dask-kubernetes
  ready:
    - {jobStatus: Successful}
  unready:
    - {jobStatus: Failed}
- kind: LeaderWorkerSet
  project: kubernetes-sigs/lws
  ready:
    - {conditions: [{type: Progressing, status: "False"}, {type: Available, status: "True"}]}
    - {conditions: [{type: Progressing, status: "False"}, {type: Available, status: "True"}, {type: UpdateInProgress, status: "False"}]}
  unready:
    - {conditions: [{type: Progressing, status: "True"}]}
    - {conditions: [{type: Progressing, status: "True"}, {type: Available, status: "False"}, {type: UpdateInProgress, status: "True"}]}
- kind: VMCluster
  project: VictoriaMetrics/operator
  ready:
    - {updateStatus: operational}
  unready:
    - {updateStatus: expanding}
    - {updateStatus: failed, reason: no such Secret}
  stopped:
    - {updateStatus: paused}
- kind: Tenant
  project: minio/operator
  ready:
    - {currentState: Initialized, healthStatus: green}
  unready:
    - {currentState: Provisioning MinIO Statefulset}
    - {currentState: Waiting for Tenant to be healthy}
    - {currentState: Restarting MinIO}
    - {currentState: Initialized, healthStatus: red}
  neutral:
    - {currentState: Tenant credentials are not set properly}
- kind: Rollout
  project: argoproj/argo-rollouts
  # As in a Deployment, Progressing stays True once it is done.
  ready:
    - {phase: Healthy, conditions: [{type: Healthy, status: "True"}, {type: Completed, status: "True"}, {type: Progressing, status: "True"}, {type: Available, status: "True"}, {type: Paused, status: "False"}]}
  unready:
    - {phase: Progressing, conditions: [{type: Healthy, status: "False"}, {type: Completed, status: "False"}, {type: Progressing, status: "True"}, {type: Available, status: "True"}]}
    - {phase: Degraded, conditions: [{type: InvalidSpec, status: "True"}]}
    - {phase: Degraded, conditions: [{type: Progressing, status: "False"}, {type: Available, status: "False"}]}
  stopped:
    - {phase: Paused, conditions: [{type: Healthy, status: "False"}, {type: Completed, status: "False"}, {type: Paused, status: "True"}, {type: Available, status: "True"}]}
- kind: Infinispan
  project: infinispan/infinispan-operator
  unready:
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "False"}, {type: Stopping, status: "True"}]}
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "True"}, {type: ScalingUp, status: "True"}]}
  stopped:
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "False"}, {type: GracefulShutdown, status: "True"}, {type: Stopping, status: "False"}]}
  neutral:
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "True"}]}
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "True"}, {type: ScalingUp, status: "False"}, {type: GracefulShutdown, status: "False"}, {type: Stopping, status: "False"}, {type: Upgrade, status: "False"}]}
    - {conditions: [{type: PreliminaryChecksPassed, status: "True"}, {type: WellFormed, status: "Unknown"}]}
- kind: TempoStack
  project: grafana/tempo-operator
  ready:
    - {conditions: [{type: Pending, status: "False", reason: PendingComponents}, {type: Ready, status: "True", reason: Ready}]}
    - {conditions: [{type: ConfigurationError, status: "False", reason: InvalidStorageConfig}, {type: Failed, status: "False", reason: FailedComponents}, {type: Pending, status: "False", reason: PendingComponents}, {type: Ready, status: "True", reason: Ready}]}
  unready:
    - {conditions: [{type: Pending, status: "True", reason: PendingComponents}]}
    - {conditions: [{type: ConfigurationError, status: "True", reason: InvalidStorageConfig}]}
    - {conditions: [{type: Ready, status: "False", reason: Ready}, {type: Failed, status: "True", reason: FailedComponents}]}
- kind: Certificate
  project: cert-manager/cert-manager
  ready:
    - {conditions: [{type: Ready, status: "True"}]}
  unready:
    - {conditions: [{type: Ready, status: "False"}, {type: Issuing, status: "True"}]}
- kind: CertificateRequest
  project: cert-manager/cert-manager
  ready:
    - {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "True"}]}
  unready:
    - {conditions: [{type: Denied, status: "True"}, {type: Ready, status: "False"}]}
    - {conditions: [{type: InvalidRequest, status: "True"}]}
- kind: Order
  project: cert-manager/cert-manager
  ready:
    - {state: valid}
  unready:
    - {state: pending}
    - {state: processing}
    - {state: errored}
    - {state: expired}
- kind: TigeraStatus
  project: tigera/operator
  ready:
    - {conditions: [{type: Available, status: "True", reason: AllObjectsAvailable}, {type: Progressing, status: "False"}, {type: Degraded, status: "False"}]}
  unready:
    - {conditions: [{type: Available, status: "False"}, {type: Progressing, status: "True"}, {type: Degraded, status: "False"}]}
    - {conditions: [{type: Available, status: "False"}, {type: Progressing, status: "False"}, {type: Degraded, status: "True"}]}
- kind: ScyllaCluster
  project: scylladb/scylla-operator
  ready:
    - {conditions: [{type: ServiceAccountControllerProgressing, status: "False"}, {type: ServiceAccountControllerDegraded, status: "False"}, {type: StatefulSetControllerAvailable, status: "True"}, {type: Available, status: "True"}, {type: Progressing, status: "False"}, {type: Degraded, status: "False"}]}
  unready:
    - {conditions: [{type: StatefulSetControllerAvailable, status: "False"}, {type: Available, status: "False"}, {type: Progressing, status: "True"}, {type: Degraded, status: "False"}]}
    - {conditions: [{type: CertControllerDegraded, status: "True"}, {type: Available, status: "True"}, {type: Progressing, status: "False"}, {type: Degraded, status: "True"}]}
- kind: ClickHouseInstallation
  project: Altinity/clickhouse-operator
  # Completing a reconcile does not clear errors.
  ready:
    - {status: Completed}
    - {status: Completed, errors: [an earlier host did not start]}
  unready:
    - {status: InProgress}
    - {status: Aborted}
- kind: Keycloak
  project: keycloak/keycloak
  # Early releases wrote a condition's status as a boolean.
  ready:
    - {conditions: [{type: Ready, status: "True"}, {type: HasErrors, status: "False"}, {type: RollingUpdate, status: "False"}]}
    - {conditions: [{type: Ready, status: true}, {type: HasErrors, status: false}]}
  unready:
    - {conditions: [{type: Ready, status: "False"}, {type: HasErrors, status: "False"}, {type: RollingUpdate, status: "False"}]}
    - {conditions: [{type: Ready, status: "False"}, {type: HasErrors, status: "True"}, {type: RollingUpdate, status: "False"}]}
    - {conditions: [{type: Ready, status: false}, {type: HasErrors, status: true}]}
- kind: WebPage
  project: operator-framework/java-operator-sdk
  # An error leaves areWeGood as it was.
  unready:
    - {errorMessage: "Error: it broke"}
    - {areWeGood: true, htmlConfigMap: shop-html, errorMessage: Invalid html.}
  neutral:
    - {areWeGood: true, htmlConfigMap: shop-html}
- kind: MySQLSchema
  project: operator-framework/java-operator-sdk
  unready:
    - {status: "ERROR: no connection"}
  neutral:
    - {status: CREATED, userName: shop}
- kind: Tomcat
  project: operator-framework/java-operator-sdk
  neutral:
    - {readyReplicas: 2}
- kind: Document
  project: kube-rs/controller-rs
  neutral:
    - {hidden: false}
    - {hidden: true}
- kind: Handled
  project: nolar/kopf
  # Any kind of a kopf operator that keeps its progress in the status. The entry goes once all handlers are done.
  neutral:
    - {kopf: {progress: {create_fn: {retries: 3, success: false, failure: false, message: it broke}}}}
    - {kopf: {progress: {}}}
