package ceiling

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// lifeClasses covers lives up to 2^31 seconds.
const lifeClasses = 32

// CounterBytes is about what a plain counter takes. The ceiling counts larger things as several of these.
const CounterBytes = 200

// footprint estimates how many bytes of what a tenant has made in the counter store are still
// there, without remembering any of it. They are counted by the power of two nearest their life, and each
// count decays at the rate at which such things expire. A steady stream thus weighs its rate times its
// life, and a burst its size.
type footprint struct {
	// fresh is what has been made, less what has been removed, since the last ageing.
	fresh [lifeClasses]atomic.Int64
	// total is aged and fresh together.
	total atomic.Int64
	// Only age touches these.
	levels [lifeClasses]float64
	aged   int64
	agedAt time.Time
}

func classOf(life time.Duration) int {
	return min(bits.Len64(uint64(max(life, 0).Seconds()/math.Sqrt2)), lifeClasses-1)
}

func (f *footprint) add(life time.Duration, count int64) {
	f.fresh[classOf(life)].Add(count)
	f.total.Add(count)
}

func (f *footprint) age(now time.Time) {
	elapsed := max(now.Sub(f.agedAt), 0).Seconds()
	f.agedAt = now
	replaced, sum := f.aged, 0.0
	for class := range f.levels {
		kept, fresh := f.levels[class]*math.Exp(-elapsed/math.Ldexp(1, class)), f.fresh[class].Swap(0)
		f.levels[class] = max(kept+float64(fresh), 0)
		replaced, sum = replaced+fresh, sum+f.levels[class]
	}
	f.aged = int64(math.Round(sum))
	// Storing the sum would lose what has been made meanwhile.
	f.total.Add(f.aged - replaced)
}

// Made notes a new counter, ticket or record.
func (t *Tenant) Made(life time.Duration, bytes int) { t.footprint.add(life, int64(bytes)) }

// Removed notes that something made with this life has gone early.
func (t *Tenant) Removed(life time.Duration, bytes int) { t.footprint.add(life, -int64(bytes)) }

// Full reports whether the tenant may make nothing more for now.
func (t *Tenant) Full() bool {
	return t.footprint.total.Load() > t.inForce.Load().fullBytes
}

// RefuseMore is the error for a check that would make something while the tenant is Full.
func (t *Tenant) RefuseMore() error {
	return t.refuse(Counters, "live counters and tickets from each node")
}
