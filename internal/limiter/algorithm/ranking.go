package algorithm

import (
	"bytes"
	"cmp"
	"slices"
)

// rankingBlock is the size past which a block is split. Finding a rank adds up the sizes of the blocks before it.
const rankingBlock = 1024

// ranking is a set of visitors in the order of their scores, like a sorted set of Redis. The zero value is empty.
type ranking struct {
	scores map[visitor]int64
	// No block is empty.
	blocks [][]ranked
}

type visitor [12]byte

type ranked struct {
	score int64
	who   visitor
}

func compareRanked(a, b ranked) int {
	return cmp.Or(cmp.Compare(a.score, b.score), bytes.Compare(a.who[:], b.who[:]))
}

func (r *ranking) size() int64 { return int64(len(r.scores)) }

func (r *ranking) first() ranked { return r.blocks[0][0] }

func (r *ranking) last() ranked {
	block := r.blocks[len(r.blocks)-1]
	return block[len(block)-1]
}

// place is where an entry is, or belongs. There must be a block.
func (r *ranking) place(entry ranked) (block, at int) {
	block, _ = slices.BinarySearchFunc(r.blocks[:len(r.blocks)-1], entry, func(b []ranked, e ranked) int { return compareRanked(b[len(b)-1], e) })
	at, _ = slices.BinarySearchFunc(r.blocks[block], entry, compareRanked)
	return block, at
}

// rank is how many come before a visitor, which for one who is absent is all.
func (r *ranking) rank(who visitor) (before int64, present bool) {
	score, present := r.scores[who]
	if !present {
		return r.size(), false
	}
	block, at := r.place(ranked{score, who})
	for _, earlier := range r.blocks[:block] {
		at += len(earlier)
	}
	return int64(at), true
}

func (r *ranking) put(entry ranked) {
	if r.remove(entry.who); r.size() == 0 {
		r.scores, r.blocks = map[visitor]int64{entry.who: entry.score}, [][]ranked{{entry}}
		return
	}
	i, at := r.place(entry)
	r.scores[entry.who], r.blocks[i] = entry.score, slices.Insert(r.blocks[i], at, entry)
	if block := r.blocks[i]; len(block) > rankingBlock {
		r.blocks = slices.Replace(r.blocks, i, i+1, slices.Clone(block[:rankingBlock/2]), slices.Clone(block[rankingBlock/2:]))
	}
}

func (r *ranking) remove(who visitor) {
	score, present := r.scores[who]
	if !present {
		return
	}
	i, at := r.place(ranked{score, who})
	delete(r.scores, who)
	if r.blocks[i] = slices.Delete(r.blocks[i], at, at+1); len(r.blocks[i]) == 0 {
		r.blocks = slices.Delete(r.blocks, i, i+1)
	} else if i > 0 && len(r.blocks[i-1])+len(r.blocks[i]) <= rankingBlock/2 {
		r.blocks = slices.Replace(r.blocks, i-1, i+1, slices.Concat(r.blocks[i-1], r.blocks[i]))
	}
}

func (r *ranking) fields(c *Codec) {
	entries := slices.Concat(r.blocks...)
	CodeList(c, &entries, func(entry *ranked) {
		c.Numbers(&entry.score)
		if c.Raw(entry.who[:]); c.Reading {
			r.put(*entry)
		}
	})
}
