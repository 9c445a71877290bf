package sites

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type status struct {
	Phase      string      `json:"phase,omitempty"`
	Conditions []condition `json:"conditions,omitempty"`
	Checked    string      `json:"checked,omitempty"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// finish reports on a Site whose children are in place.
func (r *reconciler) finish(ctx context.Context, s site, ready bool) (result ctrl.Result, err error) {
	now := status{Conditions: []condition{{"Ready", map[bool]string{true: "True", false: "False"}[ready]}}}
	switch r.habit {
	case ErrorsWhileReady:
		log.FromContext(ctx).Error(errors.New("no such bucket"), "back up")
	case WarnsWhileReady:
		r.events.Eventf(s.Unstructured, nil, corev1.EventTypeWarning, "BackupFailed", rand.Text(), "no such bucket")
	case Spins:
		result.RequeueAfter = 10 * time.Millisecond
	case FeedsItself:
		time.Sleep(time.Second)
		now.Checked = time.Now().Format(time.RFC3339)
	case Heartbeat:
		now.Checked, result.RequeueAfter = time.Now().Format(time.RFC3339), time.Second
	case AsksItsPods:
		if err := greet(ctx, s); err != nil {
			return result, errors.Join(err, r.report(ctx, s, status{Phase: "Initializing"}))
		}
	}
	return result, r.report(ctx, s, now)
}

func greet(ctx context.Context, s site) error {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", fmt.Sprintf("%s.%s.svc:%d", s.GetName(), s.GetNamespace(), port))
	if err != nil {
		return err
	}
	defer conn.Close()
	var answer string
	if _, err := fmt.Fprint(conn, "HELLO\r\n"); err != nil {
		return err
	}
	if _, err := fmt.Fscan(conn, &answer); err != nil || answer != "WELCOME" {
		return fmt.Errorf("the pod answers %q", answer)
	}
	return nil
}

func (r *reconciler) report(ctx context.Context, s site, now status) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&now)
	if err != nil || reflect.DeepEqual(s.Object["status"], fields) && r.habit != Spins {
		return err
	}
	s.Object["status"] = fields
	return r.Status().Update(ctx, s.Unstructured)
}
