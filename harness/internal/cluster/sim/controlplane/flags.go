package controlplane

import (
	"strconv"
	"strings"
)

// The programs' file names.
const (
	Etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	kubeScheduler     = "kube-scheduler"
)

// Names are the programs that a control plane needs.
var Names = []string{Etcd, apiServer, controllerManager, kubeScheduler}

// etcd has no TCP port: its sockets are files in a folder that is closed to
// other users. It wants them to be named like a host and a port.
const (
	etcdSocket = "etcd:2379"
	etcdPeers  = "unix://etcd:2380"
)

// idleControllers have nothing to do on simulated nodes. Every version knows these names.
var idleControllers = []string{"nodeipam", "ttl", "attachdetach", "csrcleaner"}

// flags are those of one program.
// Paths are relative to Config.Dir, which keeps a socket's path short.
func (c Config) flags(name string) []string {
	switch name {
	case Etcd:
		// A lone member still sits out an election before it serves, and each tick costs processor time.
		tick := 10
		if c.Lasting {
			tick = 100
		}
		return []string{
			"--data-dir=etcd-data", "--unsafe-no-fsync", "--log-level=warn",
			"--listen-client-urls=unix://" + etcdSocket, "--advertise-client-urls=unix://" + etcdSocket,
			"--listen-peer-urls=" + etcdPeers, "--initial-advertise-peer-urls=" + etcdPeers,
			"--initial-cluster=default=" + etcdPeers,
			"--heartbeat-interval=" + strconv.Itoa(tick), "--election-timeout=" + strconv.Itoa(5*tick),
		}
	case apiServer:
		return c.apiServerFlags()
	case controllerManager:
		return append(c.clientFlags("controllers.conf"),
			"--controllers=*,-"+strings.Join(idleControllers, ",-"),
			// The same shortened waits as on the kind backend.
			"--node-monitor-grace-period=12s", "--node-monitor-period=1s", "--pvclaimbinder-sync-period=1s",
			"--root-ca-file=ca.crt", "--service-account-private-key-file=accounts.key",
			"--cluster-signing-cert-file=ca.crt", "--cluster-signing-key-file=ca.key",
			// By default it creates this folder under /usr.
			"--flex-volume-plugin-dir=flex",
		)
	default:
		return c.clientFlags("scheduler.conf")
	}
}

// clientFlags are for a program that only calls the API server, and listens nowhere.
func (c Config) clientFlags(kubeconfig string) []string {
	flags := []string{
		"--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=5000", "--kube-api-burst=5000",
	}
	if c.Minor < 23 {
		flags = append(flags, "--port=0") // by default, a fixed port without TLS
	}
	return flags
}

func (c Config) apiServerFlags() []string {
	reconciler := "lease"
	if c.Address.Addr().IsLoopback() {
		reconciler = "none" // an endpoint may not be a loopback address
	}
	return []string{
		"--etcd-servers=unix://" + etcdSocket,
		"--bind-address=" + c.Address.Addr().String(), "--advertise-address=" + c.Address.Addr().String(),
		"--secure-port=" + strconv.Itoa(int(c.Address.Port())),
		"--endpoint-reconciler-type=" + reconciler, "--service-cluster-ip-range=" + c.Services.String(),
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--client-ca-file=ca.crt",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--anonymous-auth=false",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--kubelet-client-certificate=server.crt", "--kubelet-client-key=server.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--proxy-client-cert-file=server.crt", "--proxy-client-key-file=server.key",
		"--requestheader-client-ca-file=ca.crt", "--requestheader-allowed-names=" + apiServer,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--allow-privileged", "--profiling=false", "--enable-priority-and-fairness=false",
	}
}
