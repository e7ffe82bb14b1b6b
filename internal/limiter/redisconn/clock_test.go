package redisconn

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

func TestOnlyAContradictionMovesTheClockEstimate(t *testing.T) {
	clock := NewClock(lt.Start)
	clock.Observe(lt.Start.Add(time.Millisecond).UnixMicro(), lt.Start, lt.Start.Add(time.Second))
	assert.WithinDuration(t, lt.Start, clock.At(lt.Start), 0, "a slow reply")
	clock.Observe(lt.Start.Add(time.Hour).UnixMicro(), lt.Start, lt.Start.Add(time.Millisecond))
	assert.WithinDuration(t, lt.Start.Add(time.Hour-time.Millisecond), clock.At(lt.Start), 0, "errs on the early side")
}
