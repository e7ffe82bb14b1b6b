package dbloop

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// Progress knows how far behind each of a node's loops is. A nil Progress notes nothing.
type Progress struct {
	mu sync.Mutex
	// owedSince has, for each loop with work undone, when the first run began that has not succeeded.
	owedSince map[string]time.Time
}

// Delay is a loop that is failing, or is slow to finish a run.
type Delay struct {
	Doing    string `json:"doing" validate:"required" example:"saving usage counts"`
	BehindMs int64  `json:"behind_ms" validate:"required" format:"int64"`
} // @name DelayedWork

// Waiting is work that stands in the database until a loop of any node gets to it.
type Waiting struct {
	Count int64
	// DueSince is when the oldest of it became due. It means nothing if there is none.
	DueSince time.Time
}

func (p *Progress) run(doing string, work func() error) error {
	if p == nil {
		return work()
	}
	p.begin(doing)
	err := work()
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.owedSince, doing)
	}
	return err
}

func (p *Progress) begin(doing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owedSince == nil {
		p.owedSince = map[string]time.Time{}
	}
	if _, owed := p.owedSince[doing]; !owed {
		p.owedSince[doing] = time.Now()
	}
}

// BehindBy lists the loops that are at least so far behind.
func (p *Progress) BehindBy(least time.Duration) []Delay {
	p.mu.Lock()
	defer p.mu.Unlock()
	delays := []Delay{}
	for _, doing := range slices.Sorted(maps.Keys(p.owedSince)) {
		if behind := time.Since(p.owedSince[doing]); behind >= least {
			delays = append(delays, Delay{Doing: doing, BehindMs: behind.Milliseconds()})
		}
	}
	return delays
}
