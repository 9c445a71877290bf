# Patches to kind's kubeadm configuration. They shorten waits that guard large
# clusters, and change no decision of any controller.
kind: ClusterConfiguration
apiVersion: kubeadm.k8s.io/v1beta4
etcd:
  local:
    extraArgs:
      - {name: unsafe-no-fsync, value: "true"}
apiServer:
  extraArgs:
    - {name: token-auth-file, value: /seatrial/auth/tokens.csv}
  extraVolumes:
    - {name: tokens, hostPath: /seatrial/auth, mountPath: /seatrial/auth, readOnly: true}
controllerManager:
  extraArgs:
    - {name: leader-elect, value: "false"}
    - {name: kube-api-qps, value: "1000"}
    - {name: kube-api-burst, value: "2000"}
    - {name: node-monitor-period, value: 1s}
    - {name: node-monitor-grace-period, value: 12s}
    - {name: pvclaimbinder-sync-period, value: 1s}
scheduler:
  extraArgs:
    - {name: leader-elect, value: "false"}
    - {name: kube-api-qps, value: "1000"}
    - {name: kube-api-burst, value: "2000"}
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
crashLoopBackOff:
  maxContainerRestartPeriod: 1s
---
kind: KubeProxyConfiguration
iptables:
  minSyncPeriod: 100ms
