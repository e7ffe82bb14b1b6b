package redisstore

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// The codes of the operations, which the script shares.
const (
	opCheck byte = iota + 1
	opCheckWithOptions
	opReadTicket
	opSettle
	opRenew
	opReset
	opReconcile
	opClear
	opHeartbeat
	opAmend
	opRestart
	opSyncBook
	opSyncWallet
)

// operation is one step of a run of the script. It ends with either decode or fail.
type operation interface {
	// home is whose slot it goes to.
	home() *limiter.Owner
	// weight is its cost to Redis, in keys.
	weight() int
	encode(*call)
	decode(*reply)
	fail(error)
}

// errand is the common part of the operations other than checks.
type errand struct {
	owner limiter.Owner
	keys  int
	err   error
}

func (e *errand) home() *limiter.Owner { return &e.owner }
func (e *errand) weight() int          { return 1 + e.keys }
func (e *errand) fail(err error)       { e.err = err }

// call builds the input of one run of the script, which script/main.lua describes. Keys and rules are sent
// once each, and operations refer to them by position.
type call struct {
	// now is an estimate of Redis's time.
	now        time.Time
	keys       []string
	keyIndex   map[limiter.ID]int
	rules      []byte
	ruleIndex  map[ruleInRole]int
	operations []byte
	memos      []any
}

type ruleInRole struct {
	algorithm.Rule
	role  limiter.Role
	other limiter.ID
}

func newCall(now time.Time, jobs []*job) *call {
	keys := 0
	for _, j := range jobs {
		keys += j.keys
	}
	c := &call{
		now: now, keys: make([]string, 0, keys), keyIndex: make(map[limiter.ID]int, keys), ruleIndex: map[ruleInRole]int{},
		rules: make([]byte, 0, 256), operations: make([]byte, 0, 24*keys),
	}
	for _, j := range jobs {
		for _, op := range j.operations {
			op.encode(c)
		}
	}
	return c
}

// arguments takes a fixedNow of 0 to have the script ask Redis for the time.
func (c *call) arguments(fixedNow, deadline int64) []any {
	input := appendNumbers(make([]byte, 0, 18+len(c.rules)+len(c.operations)), fixedNow, deadline)
	input = binary.LittleEndian.AppendUint16(input, uint16(len(c.ruleIndex)))
	return append([]any{append(append(input, c.rules...), c.operations...)}, c.memos...)
}

func (c *call) start(code byte, items int) {
	c.operations = append(c.operations, code)
	c.index(items)
}

func (c *call) index(i int) { c.operations = binary.LittleEndian.AppendUint16(c.operations, uint16(i)) }

func (c *call) numbers(numbers ...int64) { c.operations = appendNumbers(c.operations, numbers...) }

func (c *call) key(owner limiter.Owner, id limiter.ID) { c.index(c.place(owner, id)) }

// place is the position of a key, which it adds if the call does not have it yet.
func (c *call) place(owner limiter.Owner, id limiter.ID) int {
	i, ok := c.keyIndex[id]
	if !ok {
		c.keys = append(c.keys, Key(owner, id))
		i = len(c.keys)
		c.keyIndex[id] = i
	}
	return i
}

// addSecondKey follows the first, and the script finds it by its name.
func (c *call) addSecondKey(first int, id limiter.ID) {
	id[0] = ^id[0] // no digest is likely to be this too
	if _, ok := c.keyIndex[id]; !ok {
		c.keys = append(c.keys, c.keys[first-1]+"+")
		c.keyIndex[id] = len(c.keys)
	}
}

// record asks the script to store something.
func (c *call) record(owner limiter.Owner, id limiter.ID, ttl time.Duration, memo []byte) {
	c.key(owner, id)
	c.numbers(ttl.Microseconds())
	c.memos = append(c.memos, memo)
	c.index(len(c.memos))
}

func (c *call) claim(owner *limiter.Owner, claim *limiter.Claim) {
	id := ruleInRole{claim.Rule, claim.Role, claim.Other}
	i, ok := c.ruleIndex[id]
	if !ok {
		c.appendRule(owner, claim)
		i = len(c.ruleIndex) + 1
		c.ruleIndex[id] = i
	}
	key := c.place(owner.In(claim.Scope), claim.Counter)
	if claim.Rule.Traits().SecondKey {
		c.addSecondKey(key, claim.Counter)
	}
	c.index(key)
	c.index(i)
	c.numbers(claim.Need(), claim.Cost)
}

func (c *call) appendRule(owner *limiter.Owner, claim *limiter.Claim) {
	var first, second int64
	var more []int64
	rule, limit := &claim.Rule, claim.Rule.Limit
	if settings := rule.Traits().LuaSettings; settings != nil {
		first, second = settings(rule, c.now)
	}
	if rule.HasDetail() {
		more = append(rule.Traits().MoreSettings(rule), 0)
	} else {
		limit += rule.Overage
	}
	if other := claim.Other; rule.Traits().HasVisitors {
		word := func(at int) int64 { return int64(binary.LittleEndian.Uint32(other[at:])) }
		more = append(more[:len(more)-1], word(0), word(4), word(8))
	} else if other != (limiter.ID{}) {
		more[len(more)-1] = int64(c.place(owner.In(claim.Scope), other))
	}
	c.rules = appendNumbers(append(c.rules, byte(rule.Kind()), flag(claim.Role == limiter.Enforce)+2*byte(len(more))),
		rule.MaxWait.Microseconds(), limit, claim.MaxUsage(), rule.Period.Microseconds(), first, second)
	c.rules = appendNumbers(c.rules, more...)
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// Numbers travel as doubles, which is what Lua holds them as; all of ours fit in 53 bits.
func appendNumbers(to []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(float64(n)))
	}
	return to
}

// Key is the name in Redis of one of an owner's counters or records: the format's version, a hash tag and the ID.
func Key(owner limiter.Owner, id limiter.ID) string {
	tag := hashTag(owner)
	key := append(append(append(make([]byte, 0, 32), "hg1{"...), tag[:]...), '}')
	return string(base64.RawURLEncoding.AppendEncode(key, id[:]))
}

// hashTag puts all of an owner's keys in one slot of a Cluster. Three characters reach every slot, and
// keep a key to 30 bytes: with one more, Redis takes 48 bytes for it instead of 32.
func hashTag(owner limiter.Owner) [3]byte {
	var text [4]byte
	digest := owner.Digest()
	base64.RawURLEncoding.Encode(text[:], digest[:3])
	return [3]byte(text[:])
}
