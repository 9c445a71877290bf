package stopwatch

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOverlappingPausesAreLeftOutOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, elapsed := Start(t.Context())
		time.Sleep(time.Second)
		first, second := Pause(ctx), Pause(ctx)
		time.Sleep(time.Minute)
		first()
		time.Sleep(time.Minute)
		second()
		time.Sleep(2 * time.Second)
		assert.Equal(t, 3*time.Second, elapsed())
	})
}
