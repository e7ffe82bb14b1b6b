package redisstore

import (
	"bytes"
	"sync"
	"time"
)

const (
	// proofLife is how long Redis can be out of reach after a lost reply, with the settle still found out.
	proofLife = 5 * time.Minute
	// maxDoubts is far more than the settles that can be in flight when an outage begins.
	maxDoubts = 50_000
)

// proofs finds out whether a settle ran although its reply was lost. Such a settle leaves a random text
// in its ticket's place. If the reply comes, that proof is deleted again; if not, it is looked for.
type proofs struct {
	mu       sync.Mutex
	doubts   []doubt
	toDelete []operation
}

type doubt struct {
	settle *ticketChange
	late   func()
	// By lastChance the settle has run, or never will.
	lastChance time.Time
}

// note takes a settle that has returned. leftovers delete what else it no longer needs.
func (p *proofs) note(settle *ticketChange, late func(), leftovers []operation, timeout time.Duration) {
	if settle.done && late != nil {
		leftovers = append(leftovers, newReset(settle.owner, settle.ticket))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if settle.err == nil {
		p.toDelete = append(p.toDelete, leftovers...)
	} else if late != nil && len(p.doubts) < maxDoubts {
		p.doubts = append(p.doubts, doubt{settle, late, time.Now().Add(2 * timeout)})
	}
}

func (s *Store) followUpSettlements() {
	p, began := &s.proofs, time.Now()
	p.mu.Lock()
	doubts, toDelete := p.doubts, p.toDelete
	p.doubts, p.toDelete = nil, nil
	p.mu.Unlock()

	reads := make([]operation, len(doubts))
	for i, d := range doubts {
		reads[i] = newTicketRead(d.settle.owner, d.settle.ticket)
	}
	s.run(append(reads, toDelete...)...) // what is not deleted expires
	for i, d := range doubts {
		read := reads[i].(*ticketRead)
		if read.settled && bytes.Equal(read.ticket.Memo, d.settle.proof) {
			d.late()
		} else if began.Before(d.lastChance) || read.err != nil && began.Before(d.lastChance.Add(proofLife)) {
			p.mu.Lock()
			p.doubts = append(p.doubts, d)
			p.mu.Unlock()
		}
	}
}
