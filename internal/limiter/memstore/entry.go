package memstore

import (
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// entry is a counter, a ticket or an answer, with what the store needs to know about it.
type entry struct {
	algorithm.Saved
	whose
	kind algorithm.Kind
}

// whose has short hashes of an entry's tenant and owner, by which eviction tells who is flooding.
type whose struct {
	tenant int32
	owner  byte
}

// The kinds of entry that are no counter.
const (
	kindTicket algorithm.Kind = 8
	kindAnswer algorithm.Kind = 9
)

type ticket struct {
	algorithm.Lifetime
	charges []algorithm.Charge
	memo    []byte
}

func (t *ticket) Fields(c *algorithm.Codec) {
	algorithm.CodeList(c, &t.charges, func(charge *algorithm.Charge) { c.Numbers(&charge.Amount, &charge.Mark) })
	c.Bytes(&t.memo)
}

// answer is what an idempotency key repeats.
type answer struct {
	algorithm.Lifetime
	verdicts []limiter.Verdict
	memo     []byte
}

func (a *answer) Fields(c *algorithm.Codec) {
	algorithm.CodeList(c, &a.verdicts, func(v *limiter.Verdict) {
		const allowed, detailed = 1, 2
		var flags int64
		if v.Allowed {
			flags = allowed
		}
		if v.Detail != nil {
			flags += detailed
		}
		if c.Numbers(&flags); c.Reading {
			v.Allowed = flags&allowed != 0
		}
		c.Flag(&v.Never)
		c.Numbers(&v.Used, (*int64)(&v.Reset), (*int64)(&v.Delay))
		if c.Reading && flags&detailed != 0 {
			v.Detail = &algorithm.Detail{}
		}
		if d := v.Detail; d != nil {
			c.Numbers(&d[0], &d[1], &d[2], &d[3])
		}
	})
	c.Bytes(&a.memo)
}

// code writes or reads one entry of the saved-counters file. A change here needs a new fileVersion.
func (e *entry) code(c *algorithm.Codec, id *limiter.ID) {
	head, tenant := [...]byte{e.owner, byte(e.kind)}, int64(e.tenant)
	c.Raw(head[:])
	c.Raw(id[:])
	if e.owner, e.kind = head[0], algorithm.Kind(head[1]); c.Reading {
		e.Saved = blank(e.kind)
	}
	if c.Broken = c.Broken || e.Saved == nil; !c.Broken {
		c.Numbers(&e.Times().At, &e.Times().Expires, &tenant)
		e.Fields(c)
		e.tenant = int32(tenant)
	}
}

// blank returns nil for an unknown kind.
func blank(kind algorithm.Kind) algorithm.Saved {
	switch newCounter := kind.Traits().NewCounter; {
	case kind == kindTicket:
		return &ticket{}
	case kind == kindAnswer:
		return &answer{}
	case kind == algorithm.WalletKind:
		return &algorithm.Wallet{}
	case newCounter != nil:
		return newCounter(&algorithm.Rule{Algorithm: kind})
	}
	return nil
}
