package limiter

import (
	"encoding/binary"
	"math"
	"time"
)

// operation is one step of a script call. Its layout is described in lua/prelude.lua.
type operation interface {
	encode(c *call)
	decode(r *reply)
}

// call builds the keys and arguments of one run of the script. Keys and rules are sent once each,
// and operations refer to them by position.
type call struct {
	// now is an estimate of Redis's time.
	now        time.Time
	keys       []string
	keyIndex   map[ID]int
	rules      []byte
	ruleIndex  map[ruleInRole]int
	operations []byte
	blobs      []any
}

type ruleInRole struct {
	Rule
	role Role
}

func newCall(now time.Time, jobs []*job) *call {
	keys := 0
	for _, j := range jobs {
		keys += j.keys
	}
	c := &call{
		now:        now,
		keys:       make([]string, 0, keys),
		keyIndex:   make(map[ID]int, keys),
		ruleIndex:  map[ruleInRole]int{},
		operations: make([]byte, 0, 16*keys),
	}
	for _, j := range jobs {
		for _, op := range j.operations {
			op.encode(c)
		}
	}
	return c
}

// arguments lays out ARGV. A zero fixedNow has the script ask Redis for the time.
func (c *call) arguments(fixedNow, deadline int64) []any {
	return append([]any{appendNumbers(nil, fixedNow, deadline), c.rules, c.operations}, c.blobs...)
}

func (c *call) start(code byte, items int) {
	c.operations = append(c.operations, code)
	c.index(items)
}

func (c *call) index(i int) { c.operations = binary.LittleEndian.AppendUint16(c.operations, uint16(i)) }

func (c *call) number(n int64) { c.operations = appendNumbers(c.operations, n) }

func (c *call) key(scope Scope, id ID) {
	i, ok := c.keyIndex[id]
	if !ok {
		c.keys = append(c.keys, scope.redisKey(id))
		i = len(c.keys)
		c.keyIndex[id] = i
	}
	c.index(i)
}

func (c *call) blob(data []byte) {
	c.blobs = append(c.blobs, data)
	c.index(len(c.blobs))
}

func (c *call) claim(scope Scope, claim *Claim) {
	id := ruleInRole{claim.Rule, claim.Role}
	i, ok := c.ruleIndex[id]
	if !ok {
		c.appendRule(&claim.Rule, claim.Role)
		i = len(c.ruleIndex) + 1
		c.ruleIndex[id] = i
	}
	c.key(scope, claim.Counter)
	c.index(i)
	c.number(claim.Cost)
}

func (c *call) appendRule(rule *Rule, role Role) {
	// Each algorithm has at most two settings of its own; its Lua file says what they mean.
	var first, second int64
	switch rule.Algorithm {
	case Bucket:
		if rule.Borrow {
			first = 1
		}
	case WarmUp:
		first = rule.Warmup.Microseconds()
	case CalendarWindow:
		// Lua knows no time zones. Two boundaries cover any error of under an hour in c.now.
		end := rule.Calendar.End(c.now.Add(-time.Hour))
		first, second = end.UnixMicro(), rule.Calendar.End(end).UnixMicro()
	case SlidingWindow:
		first = rule.Cells
	case Concurrency:
		first = rule.TTL.Microseconds()
	case FixedWindow, SlidingLog:
	}
	c.rules = appendNumbers(append(c.rules, byte(rule.Algorithm), byte(role)),
		rule.Limit, rule.Capacity(), rule.MaxCost(), rule.Period.Microseconds(), rule.MaxWait.Microseconds(), first, second)
}

// Numbers travel as doubles, which is what Lua holds them as; all of ours fit in 53 bits.
func appendNumbers(to []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(float64(n)))
	}
	return to
}
