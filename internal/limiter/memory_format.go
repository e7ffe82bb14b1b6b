package limiter

import (
	"encoding/binary"
	"math"
	"time"
)

// An entry in a file is its shard, its kind, its ID, its lifetime and then its own fields. Numbers
// are varints, and lists start with their length. A change here needs a new fileVersion.
const (
	kindBucket byte = iota + 1
	kindWarmUp
	kindWindow
	kindQuota
	kindSlidingWindow
	kindSlidingLog
	kindSlots
	kindTicket
	kindOnce
)

func kindOf(e entry, quota bool) byte {
	switch e.(type) {
	case *bucket:
		return kindBucket
	case *warmUp:
		return kindWarmUp
	case *slidingWindow:
		return kindSlidingWindow
	case *slidingLog:
		return kindSlidingLog
	case *slots:
		return kindSlots
	case *ticketRecord:
		return kindTicket
	case *onceRecord:
		return kindOnce
	}
	if quota {
		return kindQuota
	}
	return kindWindow
}

// blankEntry returns nil for an unknown kind.
func blankEntry(kind byte) entry {
	switch kind {
	case kindBucket:
		return &bucket{}
	case kindWarmUp:
		return &warmUp{}
	case kindWindow, kindQuota:
		return &window{}
	case kindSlidingWindow:
		return &slidingWindow{}
	case kindSlidingLog:
		return &slidingLog{}
	case kindSlots:
		return &slots{endOf: map[ID]int64{}}
	case kindTicket:
		return &ticketRecord{}
	case kindOnce:
		return &onceRecord{}
	}
	return nil
}

// codec appends fields to data or, when reading, takes them from it. One description of each entry
// serves both ways, so the two cannot drift apart. Writing changes no field.
type codec struct {
	data    []byte
	reading bool
	// short says that data ended, or made no sense, in the middle of an entry.
	short bool
}

func (c *codec) entry(e entry) {
	c.number(&e.times().at)
	c.number(&e.times().expires)
	c.number(&e.times().tenant)
	switch e := e.(type) {
	case *bucket:
		c.number(&e.used.whole)
		c.number(&e.used.part)
	case *warmUp:
		c.float(&e.backlog)
		c.float(&e.warmth)
		c.float(&e.limit)
	case *window:
		c.number(&e.used)
	case *slidingWindow:
		codeList(c, &e.counts, c.number)
	case *slidingLog:
		c.number(&e.used)
		codeList(c, &e.entries, func(l *logEntry) { c.number(&l.at); c.number(&l.amount) })
	case *slots:
		codeList(c, &e.byEnd, func(s *slot) {
			c.number(&s.end)
			if c.raw(s.ticket[:]); c.reading {
				e.endOf[s.ticket] = s.end
			}
		})
	case *ticketRecord:
		codeList(c, &e.Charges, func(charge *Charge) { c.number(&charge.Amount); c.number(&charge.Mark) })
		c.bytes(&e.Memo)
	case *onceRecord:
		codeList(c, &e.verdicts, c.verdict)
		c.bytes(&e.memo)
	}
}

func (c *codec) verdict(v *Verdict) {
	c.flag(&v.Allowed)
	c.flag(&v.Never)
	c.number(&v.Used)
	for _, span := range []*time.Duration{&v.Reset, &v.Delay} {
		c.number((*int64)(span))
	}
}

func (c *codec) number(n *int64) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, *n)
		return
	}
	value, size := binary.Varint(c.data)
	*n, c.data, c.short = value, c.data[max(size, 0):], c.short || size <= 0
}

func (c *codec) float(f *float64) {
	bits := int64(math.Float64bits(*f))
	if c.number(&bits); c.reading {
		*f = math.Float64frombits(uint64(bits))
	}
}

func (c *codec) flag(b *bool) {
	var n int64
	if *b {
		n = 1
	}
	if c.number(&n); c.reading {
		*b = n == 1
	}
}

// raw codes bytes whose length both sides know.
func (c *codec) raw(b []byte) {
	if !c.reading {
		c.data = append(c.data, b...)
		return
	}
	size := copy(b, c.data)
	c.data, c.short = c.data[size:], c.short || size < len(b)
}

func (c *codec) bytes(b *[]byte) {
	codeLength(c, b)
	c.raw(*b)
}

func codeList[T any](c *codec, list *[]T, item func(*T)) {
	codeLength(c, list)
	for i := range *list {
		item(&(*list)[i])
	}
}

func codeLength[T any](c *codec, list *[]T) {
	length := int64(len(*list))
	if c.number(&length); !c.reading {
		return
	}
	if length < 0 || length > int64(len(c.data)) {
		length, c.short = 0, true
	}
	*list = make([]T, length)
}
