package limiter

import (
	"crypto/rand"
	"slices"
	"strconv"
)

// Checkpoint is a reading of a calendar counter, to be kept somewhere safer than Redis. One with
// nothing but a Counter stands for a counter that has none yet.
type Checkpoint struct {
	Counter ID
	Used    int64
	// Ends is the end of the cycle, in Unix microseconds.
	Ends int64
	// Version is higher in each later reading. The counter holds it too, which shows whether it has
	// lost anything since.
	Version int64
}

// Reconcile gives counters what they have lost of their checkpoints, once however many callers ask,
// and returns how each then stands. A reading that differs from its checkpoint has a higher Version.
func (r *Redis) Reconcile(scope Scope, saved []Checkpoint) ([]Checkpoint, error) {
	return r.applyCheckpoints(opReconcile, scope, saved)
}

// Clear empties counters until the given Ends, so that no earlier checkpoint is restored to them, and
// returns their new checkpoints.
func (r *Redis) Clear(scope Scope, saved []Checkpoint) ([]Checkpoint, error) {
	return r.applyCheckpoints(opClear, scope, saved)
}

func (r *Redis) applyCheckpoints(code byte, scope Scope, saved []Checkpoint) ([]Checkpoint, error) {
	op := &checkpointOperation{code: code, scope: scope}
	for op.saved = range slices.Chunk(saved, maxJobKeys) {
		if err := r.do(scope, op, len(op.saved)); err != nil {
			return nil, err
		}
	}
	return op.readings, nil
}

type checkpointOperation struct {
	code            byte
	scope           Scope
	saved, readings []Checkpoint
}

func (op *checkpointOperation) encode(c *call) {
	c.start(op.code, len(op.saved))
	for _, saved := range op.saved {
		c.key(op.scope, saved.Counter)
		c.number(saved.Used)
		c.number(saved.Ends)
		c.number(saved.Version)
	}
}

func (op *checkpointOperation) decode(r *reply) {
	for _, saved := range op.saved {
		op.readings = append(op.readings, Checkpoint{Counter: saved.Counter, Used: r.number(), Ends: r.number(), Version: r.number()})
	}
}

// LossWatch finds out that a shard has lost data, by counting in a key of its own on each. It is for
// one goroutine.
type LossWatch struct {
	redis *Redis
	name  string
	beats map[Scope]int64
}

// NewLossWatch returns a watch that has seen no shard yet.
func (r *Redis) NewLossWatch() *LossWatch {
	return &LossWatch{redis: r, name: rand.Text(), beats: map[Scope]int64{}}
}

// Lost reports whether any shard that answers has lost data since it last answered. A shard that
// answers for the first time may have, so that counts too.
func (w *LossWatch) Lost() (lost bool) {
	for _, scope := range w.redis.scopePerShard() {
		op := &beatOperation{scope: scope, key: scope.ID("loss watch", w.name)}
		if w.redis.do(scope, op, 1) != nil {
			continue
		}
		last, seen := w.beats[scope]
		lost, w.beats[scope] = lost || !seen || op.beats <= last, op.beats
	}
	return lost
}

// scopePerShard gives the same scopes for as long as the slots stay where they are.
func (r *Redis) scopePerShard() (scopes []Scope) {
	numbered := func(n int) Scope { return NewScope("", "loss watch "+strconv.Itoa(n)) }
	if r.cluster == nil {
		return []Scope{numbered(0)}
	}
	slots := r.cluster.slots.Load()
	for _, master := range slots.masters {
		n := 0
		for slots.ofSlot[numbered(n).slot()] != master.redisShard {
			n++
		}
		scopes = append(scopes, numbered(n))
	}
	return scopes
}

type beatOperation struct {
	scope Scope
	key   ID
	beats int64
}

func (op *beatOperation) encode(c *call) {
	c.start(opBeat, 0)
	c.key(op.scope, op.key)
}

func (op *beatOperation) decode(r *reply) { op.beats = r.number() }
