package redisstore

import (
	"crypto/rand"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Checkpoint is a reading of a calendar counter, to be kept somewhere safer than Redis. One with
// nothing but a Counter stands for a counter that has none yet.
type Checkpoint struct {
	Counter limiter.ID
	Used    int64
	// Ends is the end of the cycle, in Unix microseconds.
	Ends int64
	// Version is higher in each later reading. The counter holds it too, which shows whether it has
	// lost anything since.
	Version int64
}

// Reconcile gives counters what they have lost of their checkpoints, once however many callers ask,
// and returns how each then stands. A reading that differs from its checkpoint has a higher Version.
func (s *Store) Reconcile(owner limiter.Owner, saved []Checkpoint) ([]Checkpoint, error) {
	return s.applyCheckpoints(opReconcile, owner, saved)
}

// Clear empties counters until the given Ends, so that no earlier checkpoint is restored to them, and
// returns their new checkpoints.
func (s *Store) Clear(owner limiter.Owner, saved []Checkpoint) ([]Checkpoint, error) {
	return s.applyCheckpoints(opClear, owner, saved)
}

func (s *Store) applyCheckpoints(code byte, owner limiter.Owner, saved []Checkpoint) ([]Checkpoint, error) {
	op := &checkpointOperation{errand: errand{owner: owner}, code: code}
	for op.saved = range slices.Chunk(saved, maxJobKeys) {
		op.keys = len(op.saved)
		if s.run(op); op.err != nil {
			return nil, op.err
		}
	}
	return op.readings, nil
}

type checkpointOperation struct {
	errand
	code            byte
	saved, readings []Checkpoint
}

func (op *checkpointOperation) encode(c *call) {
	anyCalendar := algorithm.Rule{Algorithm: algorithm.CalendarWindow}
	c.start(op.code, len(op.saved))
	for _, saved := range op.saved {
		c.claim(&op.owner, &limiter.Claim{Counter: saved.Counter, Rule: anyCalendar, Cost: saved.Used})
		c.numbers(saved.Ends, saved.Version)
	}
}

func (op *checkpointOperation) decode(r *reply) {
	for _, saved := range op.saved {
		op.readings = append(op.readings, Checkpoint{Counter: saved.Counter, Used: r.number(), Ends: r.number(), Version: r.number()})
	}
}

// LossWatch finds out that a server has lost data, by counting in a key of its own on each. It is for
// one goroutine.
type LossWatch struct {
	store *Store
	name  string
	beats map[limiter.Owner]int64
}

// NewLossWatch returns a watch that has seen no server yet.
func (s *Store) NewLossWatch() *LossWatch {
	return &LossWatch{store: s, name: rand.Text(), beats: map[limiter.Owner]int64{}}
}

// Lost reports whether any server that answers has lost data since it last answered. One that answers
// for the first time may have, so that counts too.
func (w *LossWatch) Lost() (lost bool) {
	for _, master := range w.store.servers.Masters() {
		owner, _ := master.ownerHere("loss watch", 0)
		op := &heartbeat{errand: errand{owner: owner}, key: owner.ID("loss watch", w.name)}
		if w.store.run(op); op.err == nil {
			last, seen := w.beats[owner]
			lost, w.beats[owner] = lost || !seen || op.beats <= last, op.beats
		}
	}
	return lost
}

type heartbeat struct {
	errand
	key   limiter.ID
	beats int64
}

func (op *heartbeat) encode(c *call) {
	c.start(opHeartbeat, 0)
	c.key(op.owner, op.key)
}

func (op *heartbeat) decode(r *reply) { op.beats = r.number() }
