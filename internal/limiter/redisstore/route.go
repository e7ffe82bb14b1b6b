package redisstore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

const (
	// maxRedirects allows for a stale map of a slot that is moving on again.
	maxRedirects = 3
	// runKeys is what starting the script costs Redis, in keys. In a Cluster, each slot of a call pays it.
	runKeys = 4
)

var errNoMaster = fmt.Errorf("%w: no master is known for the slot", limiter.ErrUnavailable)

// route takes one caller's operations to the servers that have their keys. It cuts them into pieces of a
// bounded size, and a piece into a job for each slot. A batcher puts the jobs of many callers in one call.
type route struct {
	*Store
	// budget is the time that the present piece has, however many round trips it takes.
	budget budget
	// failed has the servers that are not asked again, so that a large batch waits for each only once.
	failed map[*shard]error
}

// run returns when each operation has its answer or its error. Many go in pieces, with other tenants' in between.
func (s *Store) run(operations ...operation) {
	r := route{Store: s}
	for len(operations) > 0 {
		var piece []operation
		piece, operations = cutPiece(operations)
		if r.budget = newBudget(s.config.Timeout); s.servers.Sharded() {
			r.sendInCluster(piece)
		} else {
			r.send(piece)
		}
	}
}

// cutPiece takes one turn's worth of operations from the front.
func cutPiece(operations []operation) (piece, rest []operation) {
	count := 0
	for keys := 0; count < len(operations) && keys < maxJobKeys; count++ {
		keys += operations[count].weight()
	}
	return operations[:count], operations[count:]
}

// send repeats the checks that Redis had no time to finish, with other tenants' calls in between.
func (r *route) send(operations []operation) {
	for len(operations) > 0 {
		r.sendOnce(operations)
		var again []operation
		for _, op := range operations {
			if check, ok := op.(*checkOperation); ok && errors.Is(check.Err, errUnfinished) && !r.budget.shed(time.Now()) {
				again = append(again, op)
			}
		}
		operations = again
	}
}

func (r *route) sendOnce(operations []operation) {
	jobs := r.jobsOf(operations)
	if len(jobs) == 1 {
		r.finish(jobs[0], jobs[0].shard.batcher.do(jobs[0]))
		return
	}
	for _, j := range jobs {
		j.shard.batcher.start(j)
	}
	for _, j := range jobs {
		r.finish(j, <-j.done)
	}
}

// jobsOf makes one job of each slot's operations.
func (r *route) jobsOf(operations []operation) (jobs []*job) {
	for _, op := range operations {
		slot := r.slotOf(*op.home())
		master := r.servers.At(slot)
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.slot == slot })
		switch {
		case master == nil:
			op.fail(errNoMaster)
			continue
		case r.failed[master] != nil:
			op.fail(r.failed[master])
			continue
		case i < 0:
			i, jobs = len(jobs), append(jobs, &job{tenant: op.home().Tenant, shard: master, slot: slot, budget: r.budget})
			if r.servers.Sharded() {
				jobs[i].keys = runKeys
			}
		}
		jobs[i].operations, jobs[i].keys = append(jobs[i].operations, op), jobs[i].keys+op.weight()
	}
	return jobs
}

// finish follows a Cluster's redirections. It does so on the caller's goroutine, so that no server's
// queue waits for another server.
func (r *route) finish(j *job, err error) {
	for redirects := 0; err != nil && j.answered && redirects < maxRedirects; redirects++ {
		next, asking := r.servers.Redirect(err, j.shard.Server)
		if next == nil || j.spent(time.Now()) {
			break
		}
		j.shard, j.asking, j.answered = next, asking, false
		err = next.batcher.do(j)
	}
	if err == nil {
		return
	}
	for _, op := range j.operations {
		op.fail(err)
	}
	if r.failed == nil {
		r.failed = map[*shard]error{}
	}
	if !j.answered {
		r.failed[j.shard] = err
	}
}

// slotOf is 0 for everyone unless Redis is sharded, so that all owners can share a run of the script.
func (s *Store) slotOf(owner limiter.Owner) int {
	if !s.servers.Sharded() {
		return 0
	}
	return redisconn.Slot(hashTag(owner))
}
