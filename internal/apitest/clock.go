package apitest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/headgate-quota/headgate/internal/node"
)

// Clock is a time that only the test moves.
type Clock struct{ micros atomic.Int64 }

// NewClock starts at the beginning of December 2026, UTC.
func NewClock() *Clock {
	clock := &Clock{}
	clock.Set(time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC))
	return clock
}

// Drive is the Option that makes this the clock of a node and of its Redis.
func (c *Clock) Drive(_ testing.TB, config *node.Config) { config.Now = c.Now }

// Now reads the clock.
func (c *Clock) Now() time.Time { return time.UnixMicro(c.micros.Load()).UTC() }

// Set moves the clock to a time.
func (c *Clock) Set(to time.Time) { c.micros.Store(to.UnixMicro()) }

// Advance moves the clock on.
func (c *Clock) Advance(by time.Duration) { c.micros.Add(by.Microseconds()) }

// OnBothWithClock is OnBoth on a clock of the test's own.
func OnBothWithClock(t *testing.T, test func(t *testing.T, api *API, clock *Clock), options ...Option) {
	inBothModes(t, func(t *testing.T, backend Option) {
		clock := NewClock()
		test(t, Start(t, append([]Option{backend, clock.Drive}, options...)...), clock)
	})
}
