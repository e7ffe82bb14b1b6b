package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

// maxSends allows for a lost script and then a wrong clock.
const maxSends = 3

var errLate = errors.New("the call reached Redis after its deadline")

// shard sends the script to one server.
type shard struct {
	*redisconn.Server
	store   *Store
	timeout time.Duration
	batcher *batcher
	// probeNumber picks the key of its probes.
	probeNumber int
}

func (s *Store) newShard(server *redisconn.Server) *shard {
	made := &shard{Server: server, store: s, timeout: s.config.Timeout}
	made.batcher = newBatcher(made.send, server.Logger)
	return made
}

// send is what the batcher calls.
func (s *shard) send(jobs []*job) error {
	if !s.TakesCalls() {
		return limiter.ErrUnavailable
	}
	operations := 0
	for _, j := range jobs {
		operations += len(j.operations)
	}
	s.store.calls[min(bits.Len(uint(operations-1)), len(s.store.calls)-1)].Add(1)
	s.store.operations.Add(uint64(operations))
	if err := s.Call(func() error { return s.run(jobs) }); err != nil {
		return fmt.Errorf("%w: %w", limiter.ErrUnavailable, err)
	}
	return nil
}

// run returns the server's failure. One that concerns a single slot is left in that slot's jobs.
func (s *shard) run(jobs []*job) error {
	deadline, answerBy := time.Now().Add(s.timeout), jobs[0].answerBy
	hurried := !answerBy.IsZero() && answerBy.Before(deadline)
	if hurried {
		deadline = answerBy
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	err := s.runScripts(ctx, bySlot(jobs), deadline)
	if err == nil {
		return nil
	}
	s.store.failures.Add(1)
	if hurried && (errors.Is(err, errLate) || !time.Now().Before(deadline)) {
		// The queue used up the time. If Redis is at fault, the next call has a whole timeout to show it.
		return fmt.Errorf("%w: %w", redisconn.ErrInconclusive, err)
	}
	return err
}

// scriptRun is one run of the script, for jobs that are all on one slot.
type scriptRun struct {
	jobs    []*job
	command *redis.Cmd
}

func bySlot(jobs []*job) (runs []scriptRun) {
	for _, j := range jobs {
		i := slices.IndexFunc(runs, func(run scriptRun) bool { return run.jobs[0].slot == j.slot && run.jobs[0].asking == j.asking })
		if i < 0 {
			i, runs = len(runs), append(runs, scriptRun{})
		}
		runs[i].jobs = append(runs[i].jobs, j)
	}
	return runs
}

// runScripts sends a run again only when Redis has said that it did nothing: it lacked the script, or
// found the deadline past. If Redis says that while we still have time, our estimate of its clock was
// wrong, and the reply has corrected it.
func (s *shard) runScripts(ctx context.Context, runs []scriptRun, deadline time.Time) (failure error) {
	load := false
	for sends := 1; len(runs) > 0 && failure == nil; sends++ {
		sent := time.Now()
		s.exchange(ctx, runs, load, sent, deadline)
		received, again := time.Now(), runs[:0]
		for _, run := range runs {
			switch err := s.read(run, sent, received); {
			case err == nil:
				run.finish(nil)
			case s.store.servers.SlotIsMoving(err):
				run.finish(fmt.Errorf("%w: %w", limiter.ErrUnavailable, err))
			case sends < maxSends && (errors.Is(err, errLate) || redis.HasErrorPrefix(err, "NOSCRIPT")):
				again, load = append(again, run), load || !errors.Is(err, errLate)
			default:
				failure = cmp.Or(failure, err)
			}
		}
		runs = again
	}
	return failure
}

func (run scriptRun) finish(err error) {
	for _, j := range run.jobs {
		j.answered, j.err = true, err
	}
}

// exchange makes one round trip, and leaves each run's reply or error in its command.
func (s *shard) exchange(ctx context.Context, runs []scriptRun, load bool, sent, deadline time.Time) {
	// A script that started at the last moment would charge checks whose answers nobody is waiting for.
	now, fixedNow, startBy := s.Clock.At(sent), int64(0), s.Clock.At(deadline.Add(-s.timeout/10)).UnixMicro()
	if clock := s.store.config.Now; clock != nil {
		now = clock()
		fixedNow = now.UnixMicro()
	}
	if len(runs) == 1 && !runs[0].jobs[0].asking {
		c := newCall(now, runs[0].jobs)
		runs[0].command = script.Run(ctx, s.Client, c.keys, c.arguments(fixedNow, startBy)...)
		return
	}
	pipeline := s.Client.Pipeline()
	if load {
		pipeline.ScriptLoad(ctx, scriptSource)
	}
	for i, run := range runs {
		if run.jobs[0].asking {
			pipeline.Do(ctx, "ASKING")
		}
		c := newCall(now, run.jobs)
		runs[i].command = script.EvalSha(ctx, pipeline, c.keys, c.arguments(fixedNow, startBy)...)
	}
	_, _ = pipeline.Exec(ctx) // each command has its own error
}

func (s *shard) read(run scriptRun, sent, received time.Time) error {
	text, err := run.command.Text()
	if err != nil {
		return err
	}
	answer := newReply(text)
	redisNow, inTime := answer.number(), answer.number()
	if answer.err != nil {
		return answer.err
	}
	if s.Clock.Observe(redisNow, sent, received); inTime == 0 {
		return errLate
	}
	for _, j := range run.jobs {
		for _, op := range j.operations {
			op.decode(answer)
		}
	}
	return answer.err
}
