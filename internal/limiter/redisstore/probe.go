package redisstore

import (
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

// Probe finds out which servers are up, and is the only thing that ends an outage. Calls must not overlap.
func (s *Store) Probe() {
	s.servers.Refresh()
	var probes sync.WaitGroup
	for _, master := range s.servers.Masters() {
		probes.Go(master.probe)
	}
	probes.Wait()
}

// probe charges a counter of its own, since a replica or a full Redis still answers a PING.
func (s *shard) probe() {
	owner, found := s.ownerHere("probe", s.probeNumber)
	rule := algorithm.Rule{Algorithm: algorithm.FixedWindow, Limit: algorithm.MaxAmount, Period: time.Second}
	j := &job{operations: []operation{&checkOperation{Owner: owner, Claims: []limiter.Claim{{Counter: owner.ID(), Rule: rule, Cost: 1}}}}}
	s.Probe(func() error {
		if err := s.runWithAnotherSlot(j); err != nil || j.err == nil {
			return err
		}
		// The slot is moving or has moved, which proves nothing. The next probe tries another.
		s.store.servers.MarkStale()
		found++
		return redisconn.ErrInconclusive
	})
	s.probeNumber = found
}

// runWithAnotherSlot finds out whether a single address has shards behind it. Otherwise that would show only
// under load, when two owners first share a call.
func (s *shard) runWithAnotherSlot(j *job) error {
	if servers := s.store.servers; !servers.Sharded() {
		stranger := limiter.NewOwner("", "another slot")
		err := s.run([]*job{j, {operations: []operation{newTicketRead(stranger, stranger.ID())}}})
		if !redis.HasErrorPrefix(err, "CROSSSLOT") {
			return err
		}
		servers.MarkSharded()
		s.Logger.Info("Redis has shards behind its one address, so each call will keep to one slot")
	}
	return s.run([]*job{j})
}

// ownerHere makes up an owner whose keys are on this server, by trying numbers from the given one. The
// search has an end because the server may have lost its last slot meanwhile.
func (s *shard) ownerHere(name string, from int) (owner limiter.Owner, number int) {
	for number = from; ; number++ {
		owner = limiter.NewOwner("", name+" "+strconv.Itoa(number))
		if s.store.servers.At(s.store.slotOf(owner)) == s || number > from+16*redisconn.SlotCount {
			return owner, number
		}
	}
}
