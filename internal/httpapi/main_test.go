package httpapi_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	tenAnHour   = `{"rules": [{"name": "r", "limit": 10, "period": "1h"}]}`
	onePerUser  = `{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"}]}`
	noLimitPlan = `{"rules": []}`
)

// together runs work on many goroutines at once, and adds up what they return.
func together(callers int, work func(caller int) int) int {
	var sum atomic.Int64
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() { sum.Add(int64(work(caller))) })
	}
	running.Wait()
	return int(sum.Load())
}
