# Patches to kind's kubeadm configuration. They shorten waits that guard large
# clusters, and change no decision of any controller.
kind: ClusterConfiguration
etcd:
  local:
    extraArgs:
      unsafe-no-fsync: "true"
apiServer:
  extraArgs:
    token-auth-file: /seatrial/auth/tokens.csv
  extraVolumes:
    - {name: tokens, hostPath: /seatrial/auth, mountPath: /seatrial/auth, readOnly: true}
controllerManager:
  extraArgs:
    leader-elect: "false"
    kube-api-qps: "1000"
    kube-api-burst: "2000"
    node-monitor-period: 1s
    node-monitor-grace-period: 12s
    pvclaimbinder-sync-period: 1s
scheduler:
  extraArgs:
    leader-elect: "false"
    kube-api-qps: "1000"
    kube-api-burst: "2000"
---
kind: KubeletConfiguration
failCgroupV1: false
kubeAPIQPS: 1000
kubeAPIBurst: 2000
registryPullQPS: 0
serializeImagePulls: false
syncFrequency: 10s
nodeLeaseDurationSeconds: 8
nodeStatusUpdateFrequency: 2s
---
kind: KubeProxyConfiguration
iptables:
  minSyncPeriod: 100ms
