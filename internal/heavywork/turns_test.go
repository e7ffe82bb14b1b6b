package heavywork

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestOneTenantsBacklogTakesOnePlaceInAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := NewTurns(1, ShortQueue, "jobs")
		queue, started, finish := NewQueueOf(1, ShortQueue, "jobs"), make(chan string, 4), make(chan struct{})
		for _, tenant := range []string{"busy", "busy", "busy", "quiet"} {
			work := func() error { started <- tenant; <-finish; return t.Context().Err() }
			go func() {
				assert.NoError(t, turns.Run(t.Context(), tenant, func() error { return queue.Run(t.Context(), work) }))
			}()
			synctest.Wait()
		}
		close(finish)
		assert.Equal(t, []string{"busy", "quiet", "busy", "busy"}, []string{<-started, <-started, <-started, <-started})
		synctest.Wait()
		assert.Empty(t, turns.tenants, "an idle tenant takes no memory")
	})
}
