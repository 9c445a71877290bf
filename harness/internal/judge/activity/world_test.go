package activity_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
)

func fold(s *activitytest.Script) (w *activity.World, attributed int) {
	w = activity.New()
	for _, record := range s.Records {
		attributed += len(w.Observe(record).Attributed)
	}
	return w, attributed
}

func TestWritesJoinTheirChangesInEitherOrder(t *testing.T) {
	for name, order := range map[string]func(*activitytest.Script){"change first": func(*activitytest.Script) {}, "request first": (*activitytest.Script).Swap} {
		t.Run(name, func(t *testing.T) {
			s := activitytest.New("ns", nil)
			op := s.Install("op", "run")
			op.Create("Service/s")
			order(s)
			op.Update("Service/s", "spec: {type: NodePort}")
			order(s)
			op.Delete("Service/s")
			order(s)

			w, attributed := fold(s)
			o := w.Find(s.Ref("Service/s"))
			assert.Equal(t, 3, attributed)
			assert.Equal(t, "op", o.Creator.Operator)
			assert.Equal(t, "op", o.Deletion.By.Operator)
			assert.Nil(t, o.State, "a gone object keeps no copy")
			_, unseen := w.Unseen(0)
			assert.False(t, unseen)
		})
	}
}

func TestCreateWithoutAReplyIsJoinedByName(t *testing.T) {
	s := activitytest.New("ns", nil)
	s.Install("op", "run").Refused("create", "Service/s", 0, "")
	s.Add("Service/s")
	w, _ := fold(s)
	assert.Equal(t, "op", w.Find(s.Ref("Service/s")).Creator.Operator)
}

func TestGistOfALogLine(t *testing.T) {
	for line, want := range map[string]string{
		`time=1 level=ERROR msg="Reconciler error" name=db err="no \"x\""`:         `Reconciler error: no "x"`,
		`{"level":"error","msg":"Observed a panic","name":"db","panic":"nil map"}`: "Observed a panic: nil map",
		"ERROR db:  it broke": "ERROR db: it broke",
	} {
		assert.Equal(t, want, activity.Gist(line))
	}
}

func TestWriteThatChangesNothingSignsNothing(t *testing.T) {
	s := activitytest.New("ns", nil)
	op := s.Install("op", "run")
	s.Add("Service/s")
	s.Wait(time.Second)
	op.Ask("update", "Service/s")
	_, attributed := fold(s)
	assert.Zero(t, attributed)
}

func TestWhatIsUnderAResource(t *testing.T) {
	s := activitytest.New("ns", nil)
	op := s.Install("op", "run")
	op.Database("db", 1)
	op.Database("db-2", 1)
	op.Create("ClusterRoleBinding/labelled", "metadata: {labels: {of: db}}")
	op.Create("Service/db-2-client", "metadata: {labels: {app: db, instance: db-2}}")
	op.Create("Service/unlabelled")
	s.Add("Service/by-a-user", "metadata: {labels: {of: db}}")
	op.Create("Database/nested", s.OwnedBy("Database/db"))
	s.Add("ConfigMap/a")
	s.Add("ConfigMap/b", s.OwnedBy("ConfigMap/a"))
	s.Set("ConfigMap/a", s.OwnedBy("ConfigMap/b"))

	w, _ := fold(s)
	for object, want := range map[string]string{
		"Pod/db-0": "db", "PersistentVolumeClaim/data-db-0": "db", "PersistentVolumeClaim/data-db-2-0": "db-2",
		"ClusterRoleBinding/labelled": "db", "Service/db-2-client": "db-2", "Database/nested": "db",
		"Service/unlabelled": "", "Service/by-a-user": "", "ConfigMap/a": "",
	} {
		got := ""
		if root := w.Root(w.Find(s.Ref(object))); root != nil {
			got = root.Name
		}
		assert.Equal(t, want, got, object)
	}
}

func TestWhichKindsAreCustom(t *testing.T) {
	define := func(kind, group string) string { return "spec: {group: " + group + ", names: {kind: " + kind + "}}" }
	s := activitytest.New("ns", nil)
	s.Add("Early/x")
	s.Add("CustomResourceDefinition/early", define("Early", `""`))
	s.Existed("CustomResourceDefinition/foreign", define("Foreign", `""`))
	s.Add("Foreign/x")
	s.Existed("CustomResourceDefinition/adopted", define("Adopted", `""`))
	s.Install("op", "helm", "CustomResourceDefinition/adopted")
	s.Add("Adopted/x")
	s.Existed("Database/left")
	s.Add("CustomResourceDefinition/chaos", define("PodChaos", "chaos-mesh.org"))
	s.Add("PodChaos/x")
	s.Records[len(s.Records)-1].Change.Object.SetAPIVersion("chaos-mesh.org/v1alpha1")

	w, _ := fold(s)
	var resources []history.Ref
	for _, o := range w.Resources().Sorted() {
		resources = append(resources, o.Ref)
	}
	assert.Equal(t, []history.Ref{s.Ref("Adopted/x"), s.Ref("Early/x")}, resources)
}

func TestChildOfALeftoverIsForeign(t *testing.T) {
	s := activitytest.New("ns", nil)
	s.Namespace = "earlier"
	s.Existed("ReplicaSet/old")
	s.Add("Pod/replacement", s.OwnedBy("ReplicaSet/old"))
	w, _ := fold(s)
	assert.True(t, w.Find(s.Ref("Pod/replacement")).Foreign)
	assert.Empty(t, w.Unready())
}

func TestAnUnproxiedOperatorGoesByItsFieldManager(t *testing.T) {
	for manager, want := range map[string]bool{"kuberay-operator": true, "kubectl-edit": false, "kube-controller-manager": false} {
		s := activitytest.New("ns", nil)
		s.Install("op", "run")
		s.Records[len(s.Records)-1].Operator.Unproxied = true
		s.Add("Service/s")
		s.Records[len(s.Records)-1].Change.Manager = manager
		w, _ := fold(s)
		assert.Equal(t, want, w.Find(s.Ref("Service/s")).Creator.Known(), manager)
	}
}
