package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// Clean removes what runs that have ended, or were killed, have left on the cluster
// that options name, and what this user has kept there. It spares the runs that are
// under way. It takes the named finalizers off those objects, whoever has set them.
func Clean(ctx context.Context, options cluster.Options, finalizers []string) error {
	b, err := connect(ctx, options)
	if err != nil {
		return err
	}
	abandoned, err := b.abandoned(ctx)
	if err != nil {
		return fmt.Errorf("context %q: %w", options.Context, err)
	}
	errs := make([]error, len(abandoned))
	var removals sync.WaitGroup
	for i, saved := range abandoned {
		removals.Go(func() {
			j, err := openJournal(b.client, saved)
			if errs[i] = err; err != nil {
				return
			}
			for _, o := range j.ledger.read().Created {
				b.log.Info("removing " + o.String())
			}
			errs[i] = b.removal(j, finalizers).run(ctx)
		})
	}
	removals.Wait()
	return errors.Join(errs...)
}

// abandoned returns the journals that no run will finish. As in leader election,
// it goes by whether a journal is renewed, since clocks differ.
func (b *backend) abandoned(ctx context.Context) ([]corev1.ConfigMap, error) {
	list, err := journals(b.client).List(ctx, metav1.ListOptions{LabelSelector: journalLabel})
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(list.Items, func(saved corev1.ConfigMap) bool {
		theirs := stateOf(saved) == kept && saved.Data["holder"] != holder()
		if theirs {
			b.log.Info("sparing what another user has kept", "by", saved.Data["holder"], "record", saved.Namespace+"/"+saved.Name)
		}
		return theirs
	})
	inDoubt := func(saved corev1.ConfigMap) bool { return stateOf(saved) == running }
	if slices.ContainsFunc(found, inDoubt) {
		b.log.Info(fmt.Sprintf("waiting up to %s to tell killed runs from those under way", expiry))
	}
	for deadline := time.Now().Add(expiry); slices.ContainsFunc(found, inDoubt) && time.Now().Before(deadline); {
		if err := pause(ctx); err != nil {
			return nil, err
		}
		now, err := journals(b.client).List(ctx, metav1.ListOptions{LabelSelector: journalLabel})
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(saved corev1.ConfigMap) bool {
			return !slices.ContainsFunc(now.Items, func(same corev1.ConfigMap) bool { return same.ResourceVersion == saved.ResourceVersion })
		})
	}
	return found, nil
}

func stateOf(saved corev1.ConfigMap) state { return state(saved.Labels[journalLabel]) }

// tidy deletes the journals of ended runs whose objects have gone by themselves since.
func (b *backend) tidy(ctx context.Context) {
	list, err := journals(b.client).List(ctx, metav1.ListOptions{LabelSelector: journalLabel + "=" + string(ended)})
	if err != nil {
		return // Clean reports it
	}
	for _, saved := range list.Items {
		if j, err := openJournal(b.client, saved); err == nil && len(b.removal(j, nil).pending(ctx)) == 0 {
			_ = j.end(ctx, ended)
		}
	}
}
