package limiter

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// maxRedirects allows for a stale map of a slot that is moving on again.
	maxRedirects = 3
	// runKeys is what starting the script costs Redis, in keys. Each slot of a call pays it.
	runKeys = 4
)

var errNoOwner = fmt.Errorf("%w: no master is known for the slot", ErrUnavailable)

// cluster takes jobs to the shards that own their slots. The client library's ClusterClient is of no use
// here: the loop in which it follows redirections also resends a call whose reply was lost.
type cluster struct {
	*topology
	config *RedisConfig
}

// routedJob is a job and the shard that it was first given to.
type routedJob struct {
	*job
	shard *redisShard
}

// decide gives up on a shard at its first failure, and goes on with the others.
func (c *cluster) decide(checks []*Check) (failure error) {
	failed := map[*redisShard]bool{}
	for len(checks) > 0 {
		var piece []*Check
		piece, checks, _ = cutPiece(checks)
		jobs, err := c.route(piece, failed)
		failure = worse(failure, err)
		if len(jobs) > 1 {
			for _, j := range jobs {
				j.shard.batcher.start(j.job)
			}
		}
		for _, j := range jobs {
			if len(jobs) > 1 {
				err = <-j.done
			} else {
				err = j.shard.batcher.do(j.job)
			}
			last, err := c.follow(j, err)
			if err != nil && !j.answered {
				failed[last] = true
			}
			failure = worse(failure, err)
		}
	}
	return failure
}

// worse keeps ErrOverloaded, which the caller must not mistake for an outage, or else the first error.
func worse(first, second error) error {
	if errors.Is(second, ErrOverloaded) {
		return second
	}
	return cmp.Or(first, second)
}

// route makes one job of each slot's checks.
func (c *cluster) route(checks []*Check, failed map[*redisShard]bool) (jobs []routedJob, err error) {
	budget, owners, ofSlot := newBudget(c.config.Timeout), c.slots.Load(), map[int]*job{}
	for _, check := range checks {
		slot := check.Scope.slot()
		j := ofSlot[slot]
		if j == nil {
			owner := owners.ofSlot[slot]
			if owner == nil || failed[owner] {
				err = errNoOwner
				continue
			}
			j = &job{queue: check.Scope.queue, slot: slot, keys: runKeys, budget: budget}
			ofSlot[slot], jobs = j, append(jobs, routedJob{j, owner})
		}
		j.operations, j.keys = append(j.operations, check), j.keys+check.keys()
	}
	return jobs, err
}

func (c *cluster) do(scope Scope, j *job) error {
	j.slot, j.keys = scope.slot(), j.keys+runKeys
	owner := c.slots.Load().ofSlot[j.slot]
	if owner == nil {
		return errNoOwner
	}
	_, err := c.follow(routedJob{j, owner}, owner.batcher.do(j))
	return err
}

// follow takes a job where MOVED or ASK points, since either says that nothing ran. It does so on the
// caller's goroutine, so that no shard's queue waits for another shard.
func (c *cluster) follow(j routedJob, err error) (last *redisShard, _ error) {
	for redirects := 0; err != nil && j.answered && redirects < maxRedirects; redirects++ {
		reply, _ := errors.AsType[redis.Error](err)
		address, ask := redis.IsAskError(reply)
		if !ask {
			var moved bool
			if address, moved = redis.IsMovedError(reply); !moved {
				break
			}
			c.stale.Store(true)
		}
		if j.spent(time.Now()) {
			break
		}
		j.shard, j.asking, j.answered = c.shardAt(address, j.shard), ask, false
		err = j.shard.batcher.do(j.job)
	}
	return j.shard, err
}
