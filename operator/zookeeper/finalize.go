package zookeeper

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
	"github.com/seatrial/seatrial/operator/operand"
	"github.com/seatrial/seatrial/operator/workload"
)

const finalizer = "zookeeper.stackable.tech/servers"

// finalize sends the clients away, stops the servers and removes their PVCs.
// Going by name is safe here: while the finalizer holds the cluster, no other
// can have its name.
func (p *pass) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.cluster, finalizer) {
		return nil
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	if err := p.drain(ctx); err != nil {
		return err
	}
	for _, group := range p.groups() {
		set := &appsv1.StatefulSet{ObjectMeta: p.meta(p.setName(group))}
		if err := p.Client.Delete(ctx, set); client.IgnoreNotFound(err) != nil {
			return control.Wrap("delete", set, err)
		}
	}
	if err := p.Prune(ctx, p.cluster, &appsv1.StatefulSetList{}, nil); err != nil {
		return err
	}
	if len(p.pods) > 0 {
		return p.stopServers(ctx)
	}
	for i := range p.pvcs {
		if err := p.Remove(ctx, &p.pvcs[i]); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(p.editFinalizer(ctx, controllerutil.RemoveFinalizer))
}

// stopServers deletes the pods that an unfinished resize left without a
// StatefulSet. The garbage collector reconciles the others.
func (p *pass) stopServers(ctx context.Context) error {
	for i := range p.pods {
		if pod := &p.pods[i]; len(pod.OwnerReferences) == 0 {
			if err := p.Remove(ctx, pod); err != nil {
				return err
			}
		}
	}
	return control.Waitf("Stopping", "%d servers still run", len(p.pods))
}

// editFinalizer patches, since an update would drop the fields that the types do not know.
func (p *pass) editFinalizer(ctx context.Context, edit func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(p.cluster.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(p.cluster, finalizer) {
		return nil
	}
	return control.Wrap("patch the finalizers of", p.cluster, p.Client.Patch(ctx, p.cluster, patch))
}

// drain is a courtesy to clients, which must never keep a cluster from being deleted.
func (p *pass) drain(ctx context.Context) error {
	secret := &corev1.Secret{ObjectMeta: p.meta(p.cluster.Spec.ClusterConfig.AdminSecret)}
	if secret.Name == "" {
		return nil
	}
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if apierrors.IsNotFound(err) && p.Defect != defect.FinalizerNeedsSecret {
		return nil
	}
	if err != nil {
		return control.Wrap("get", secret, err)
	}
	for i := range p.pods {
		if pod := &p.pods[i]; workload.Serving(pod) {
			if err := drainServer(ctx, pod.Status.PodIP, string(secret.Data[passwordKey])); err != nil {
				log.FromContext(ctx).Info("a server was not drained", "pod", pod.Name, "error", err.Error())
			}
		}
	}
	return nil
}

func drainServer(ctx context.Context, ip, password string) error {
	url := "http://" + net.JoinHostPort(ip, strconv.Itoa(workload.Port)) + operand.DrainPath
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+password)
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	reply, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("post %s: %s", url, reply.Status)
	}
	return nil
}
