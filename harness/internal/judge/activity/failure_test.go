package activity_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
)

func failures(lines ...string) int {
	s := activitytest.New("ns", nil)
	op := s.Install("op", "run")
	s.Add("Database/shop")
	s.Add("Database/site")
	for _, line := range lines {
		op.Log(line)
	}
	w, _ := fold(s)
	if len(w.Failures()) == 1 && w.Failures()[w.Find(s.Ref("Database/shop"))] == nil {
		return -1
	}
	return len(w.Failures())
}

func TestErrorsInTheUsualFormats(t *testing.T) {
	text, err := os.ReadFile("testdata/logs.yaml")
	require.NoError(t, err)
	var formats []struct {
		Format, Error string
		Other         []string
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &formats))
	require.NotEmpty(t, formats)
	for _, format := range formats {
		assert.Equal(t, 1, failures(strings.Split(format.Error, "\n")...), format.Format)
		assert.Zero(t, failures(format.Other...), format.Format)
	}
}

func TestErrorsThatAreAboutNoResource(t *testing.T) {
	for _, line := range []string{
		`level=error msg="cannot reach shop.example.com"`,
		`level=error msg="workshop is closed" path=/shop-operator/main.go`,
		`level=error name=shop err="the object has been modified"`,
	} {
		assert.Zero(t, failures(line), line)
	}
}
