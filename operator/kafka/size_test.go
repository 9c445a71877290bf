package kafka

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

func TestFractionalSizeIsRoundedUp(t *testing.T) {
	bytes, err := (&pass{}).bytesOf(t.Context(), resource.MustParse("4507997673881600m"))
	require.NoError(t, err)
	assert.EqualValues(t, 4507997673882, bytes)
}

func TestDefectHangsOnlyOnAFractionalSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		running, stop := context.WithTimeout(t.Context(), time.Hour)
		defer stop()
		ctx, cancel := context.WithTimeout(logr.NewContext(running, logr.Discard()), control.Deadline)
		defer cancel()
		p := &pass{Env: control.Env{Defect: defect.FractionalSizeHang}, shutdown: running.Done()}

		bytes, err := p.bytesOf(ctx, resource.MustParse("1.5Gi"))
		require.NoError(t, err)
		assert.EqualValues(t, 1536<<20, bytes)

		start := time.Now()
		_, err = p.bytesOf(ctx, resource.MustParse("1.1Gi"))
		require.Error(t, err)
		assert.Equal(t, time.Hour, time.Since(start), "only the operator's end frees the pass")
	})
}
