package ceiling

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/fault"
)

func TestFootprintIsRateTimesLife(t *testing.T) {
	for _, life := range []time.Duration{10 * time.Second, time.Minute, time.Hour} {
		var f footprint
		now := time.Unix(0, 0)
		for range 20_000 {
			f.add(life, 100)
			now = now.Add(time.Second)
			f.age(now)
		}
		assert.InEpsilon(t, 100*life.Seconds(), f.total.Load(), 0.42, life)
		f.age(now.Add(30 * life))
		assert.Zero(t, f.total.Load(), life)
	}
}

func TestSimulationsAtOnce(t *testing.T) {
	guard := NewGuard(Amounts{Simulations: 1}, time.Now)
	defer guard.Close()
	nothing := func() error { return nil }
	assert.NoError(t, guard.Tenant("a").Simulate(func() error {
		assert.Equal(t, fault.Ceiling, fault.KindOf(guard.Tenant("a").Simulate(nothing)))
		return guard.Tenant("b").Simulate(nothing)
	}))
	assert.NoError(t, guard.Tenant("a").Simulate(nothing))
}
