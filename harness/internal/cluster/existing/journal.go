package existing

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const (
	// journalLabel is on each journal, with its state.
	journalLabel = "seatrial.dev/run"
	// renewal is how often a run shows that it is alive, and expiry how long one must be silent to be taken for dead.
	renewal = 2 * time.Second
	expiry  = 5 * renewal
	// lastWrite bounds the write that ends a journal, which an interrupt must not cut short.
	lastWrite = 2 * time.Second
)

// state is how far the run of a journal is.
type state string

const (
	running state = "running"
	kept    state = "kept"  // the user has asked for its objects to stay
	ended   state = "ended" // its clean-up has left something
)

// journal is a ledger's copy in the cluster, from which any machine can clean up
// after a kill. It is a ConfigMap in kube-system, since Clean deletes what it lists
// and so only an administrator must be able to write one.
type journal struct {
	name   string
	ledger *ledger
	// stop ends the renewals.
	stop func()
}

func journals(client *kube.Client) corev1client.ConfigMapInterface {
	return client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
}

// holder tells this user's kept runs from those of others.
func holder() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%d@%s", os.Getuid(), host)
}

// startJournal saves a ledger whenever it changes, and renews it in between.
func startJournal(l *ledger, log *slog.Logger) *journal {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	j := &journal{name: "seatrial-run-" + strings.ToLower(rand.Text()[:10]), ledger: l, stop: func() { cancel(); <-stopped }}
	go func() {
		defer close(stopped)
		var warn sync.Once
		for {
			select {
			case <-ctx.Done():
				return
			case <-l.changed:
			case <-time.After(renewal):
			}
			// A write that is given up could still arrive after the journal has been deleted.
			writing, cancel := context.WithTimeout(context.Background(), expiry)
			if err := j.save(writing, running); err != nil {
				warn.Do(func() { log.Warn("if this run is killed, seatrial clean may not know all of it", "cause", err) })
			}
			cancel()
		}
	}()
	return j
}

func (j *journal) save(ctx context.Context, now state) error {
	text, err := json.Marshal(j.ledger.read())
	if err != nil {
		return err
	}
	_, err = journals(j.ledger.client).Apply(ctx, corev1ac.ConfigMap(j.name, metav1.NamespaceSystem).
		WithLabels(map[string]string{journalLabel: string(now)}).
		WithData(map[string]string{"entries": string(text), "holder": holder(), "renewed": time.Now().UTC().Format(time.RFC3339Nano)}),
		metav1.ApplyOptions{FieldManager: kube.Manager, Force: true})
	return err
}

// end leaves the journal in a state, or deletes it if there is nothing more to remove.
func (j *journal) end(ctx context.Context, last state) error {
	j.stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWrite)
	defer cancel()
	if len(j.ledger.read().Created) > 0 {
		return j.save(ctx, last)
	}
	if err := journals(j.ledger.client).Delete(ctx, j.name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func openJournal(client *kube.Client, saved corev1.ConfigMap) (*journal, error) {
	var earlier entries
	if err := json.Unmarshal([]byte(saved.Data["entries"]), &earlier); err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s is no record of a run: %w", saved.Namespace, saved.Name, err)
	}
	return &journal{name: saved.Name, ledger: newLedger(client, earlier), stop: func() {}}, nil
}
