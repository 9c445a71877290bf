package sim

import (
	"context"
	"fmt"
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// runHarness is a harness for a test to kill. It runs the script args[0] both in
// a pod and as a local operator, prints its cluster's folder, and waits.
func runHarness(args []string) error {
	ctx := context.Background()
	b, err := New(ctx, cluster.Options{Offline: true})
	if err != nil {
		return err
	}
	c, err := b.Acquire(ctx, cluster.Spec{Images: cluster.Images{{Pattern: "shell", Binary: "/bin/sh"}}})
	if err != nil {
		return err
	}
	core := kubernetes.NewForConfigOrDie(c.Config()).CoreV1()
	_, err = core.ServiceAccounts("default").Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "own"}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	_, err = core.Pods("default").Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "pod"},
		Spec: corev1.PodSpec{
			ServiceAccountName: "own", Containers: []corev1.Container{{Name: "c", Image: "shell", Args: []string{"-c", args[0]}}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if _, err := c.Start(ctx, child.Command{Argv: []string{"sh", "-c", args[0]}, Env: os.Environ()}); err != nil {
		return err
	}
	fmt.Println(c.(*simCluster).dir)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
