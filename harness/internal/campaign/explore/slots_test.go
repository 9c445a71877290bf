package explore

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
)

func TestOnlyALongWaitIsWorthAThirdClusterForEachSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newSlots(1, func() int { return 3 }), time.Now()
		for _, after := range []time.Duration{0, stillness, dormancy} {
			w := &watcher{}
			require.NoError(t, s.enter(t.Context(), w, false))
			assert.InDelta(t, after, time.Since(began), float64(stillness/3))
			w.log, w.changed = &history.Log{}, time.Now()
		}
	})
}

func TestARunThatOnlyWaitsMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(1, func() int { return 2 })
		enters := func(w *watcher) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return s.enter(ctx, w, false) == nil
		}
		first, second := &watcher{}, &watcher{}
		require.True(t, enters(first))
		assert.False(t, enters(second), "the first is at work")

		first.log, first.changed = &history.Log{}, time.Now()
		require.True(t, enters(second))
		second.log = first.log
		assert.False(t, enters(&watcher{}), "there is no memory for a third")

		ordinary := make(chan bool)
		go func() { ordinary <- enters(&watcher{}) }()
		synctest.Wait()
		time.AfterFunc(time.Second, func() { s.leave(first) })
		require.NoError(t, s.enter(t.Context(), &watcher{}, true))
		assert.False(t, <-ordinary, "an urgent run goes first")
	})
}
