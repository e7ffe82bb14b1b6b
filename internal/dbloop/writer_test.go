package dbloop

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlushesFollowTheIntervalAndCloseAddsOne(t *testing.T) {
	r := onSQLite(t)
	const second = time.Second
	for name, c := range map[string]struct {
		alignTo time.Time
		speedup int
		want    []time.Duration
	}{
		"from the start": {want: []time.Duration{10 * second, 20 * second, 24 * second}},
		"aligned":        {alignTo: time.Unix(3, 0), want: []time.Duration{3 * second, 13 * second, 23 * second, 24 * second}},
		"sped up":        {speedup: 2, want: []time.Duration{5 * second, 10 * second, 15 * second, 20 * second, 24 * second}},
	} {
		// Time is simulated in here, and starts at a midnight.
		synctest.Test(t, func(t *testing.T) {
			start, flushes := time.Now(), []time.Duration{}
			r.Speedup = c.speedup
			w := NewWriter(r.Env, Buffer{Interval: 10 * second, AlignTo: c.alignTo, Flush: func(context.Context) error {
				flushes = append(flushes, time.Since(start))
				return nil
			}})
			w.Start()
			time.Sleep(24 * second)
			require.NoError(t, w.Close())
			time.Sleep(time.Minute)
			assert.Equal(t, c.want, flushes, name)
		})
	}
}

func TestFlushesNeverOverlap(t *testing.T) {
	r, running, most := onSQLite(t), 0, 0
	w := NewWriter(r.Env, Buffer{Interval: time.Microsecond, Flush: func(context.Context) error {
		running++
		runtime.Gosched()
		most = max(most, running)
		running--
		return nil
	}})
	w.Start()
	var readers sync.WaitGroup
	for range 100 {
		readers.Go(func() { assert.NoError(t, w.Flush(t.Context())) })
	}
	readers.Wait()
	require.NoError(t, w.Close())
	assert.Equal(t, 1, most)
}

func TestCloseTriesTwiceAndLogsWhatItCouldNotSave(t *testing.T) {
	r := onSQLite(t)
	closeWith := func(last Batch) {
		var w *Writer
		w = NewWriter(r.Env, Buffer{What: "things", LastFlush: func(ctx context.Context) error { return w.Save(ctx) }})
		w.Offer(10, []Batch{last})
		require.NoError(t, w.Close())
	}
	closeWith(batch("unlucky", 1))
	assert.Empty(t, r.log.String())
	closeWith(batch("hopeless", 2))
	assert.Equal(t, 1, r.logged("the last things could not be saved"))
	assert.Equal(t, []string{"unlucky"}, r.saved())
}

func TestDropsAreLoggedInSums(t *testing.T) {
	r := onSQLite(t)
	synctest.Test(t, func(t *testing.T) {
		w := NewWriter(r.Env, Buffer{Interval: time.Second, Flush: func(context.Context) error { return nil }})
		w.Start()
		w.Drop(2)
		w.Drop(3)
		time.Sleep(5*dropReportInterval + time.Second)
		w.Drop(4)
		require.NoError(t, w.Close())
		assert.EqualValues(t, 9, w.Dropped())
	})
	assert.Equal(t, []int{2, 1, 1}, []int{r.logged("\n"), r.logged("dropped=5"), r.logged("dropped=4")})
}

func TestFailuresInARowAreLoggedOnce(t *testing.T) {
	r := onSQLite(t)
	var result error
	run := r.Logged("counting", func(context.Context) error { return result })
	for _, result = range []error{nil, errRefused, errRefused, errRefused, nil, nil, errRefused} {
		run(t.Context())
	}
	assert.Equal(t, 2, r.logged("counting failed"))
	assert.Equal(t, 1, r.logged("counting works again"))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	assert.False(t, r.Report(stopped, "counting", errRefused))
}
