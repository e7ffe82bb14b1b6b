package limiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxSends allows for a lost script and then a wrong clock.
const maxSends = 3

var errLate = errors.New("the call reached Redis after its deadline")

// scriptRun is one run of the script, for jobs that are all on one slot.
type scriptRun struct {
	jobs    []*job
	command *redis.Cmd
}

func bySlot(jobs []*job) []scriptRun {
	type route struct {
		slot   int
		asking bool
	}
	routeOf := func(j *job) route { return route{j.slot, j.asking} }
	if !slices.ContainsFunc(jobs, func(j *job) bool { return routeOf(j) != routeOf(jobs[0]) }) {
		return []scriptRun{{jobs: jobs}}
	}
	var runs []scriptRun
	positions := map[route]int{}
	for _, j := range jobs {
		i, ok := positions[routeOf(j)]
		if !ok {
			i, runs = len(runs), append(runs, scriptRun{})
			positions[routeOf(j)] = i
		}
		runs[i].jobs = append(runs[i].jobs, j)
	}
	return runs
}

// runScripts sends a run again only when Redis has said that it did nothing: it lacked the script, or
// found the deadline past. We are still waiting, so then it was our idea of Redis's clock that was
// wrong, and the reply has put that right.
func (s *redisShard) runScripts(ctx context.Context, runs []scriptRun, deadline time.Time) (failure error) {
	load := false
	for sends := 1; len(runs) > 0 && failure == nil; sends++ {
		sent := time.Now()
		s.exchange(ctx, runs, load, sent, deadline)
		received, again := time.Now(), runs[:0]
		for _, run := range runs {
			switch err := s.read(run.command, run.jobs, sent, received); {
			case err == nil:
				run.finish(nil)
			case s.inCluster && concernsOneSlot(err):
				run.finish(fmt.Errorf("%w: %w", ErrUnavailable, err))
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
func (s *redisShard) exchange(ctx context.Context, runs []scriptRun, load bool, sent, deadline time.Time) {
	// A script that started at the last moment would charge checks whose answers nobody is waiting for.
	startBy := deadline.Add(-s.config.Timeout / 10)
	now, fixedNow, redisDeadline := s.clock.at(sent), int64(0), s.clock.at(startBy).UnixMicro()
	if s.config.Now != nil {
		now = s.config.Now()
		fixedNow = now.UnixMicro()
	}
	if len(runs) == 1 && !runs[0].jobs[0].asking {
		c := newCall(now, runs[0].jobs)
		runs[0].command = script.Run(ctx, s.client, c.keys, c.arguments(fixedNow, redisDeadline)...)
		return
	}
	pipeline := s.client.Pipeline()
	if load {
		pipeline.ScriptLoad(ctx, scriptSource)
	}
	for i, run := range runs {
		if run.jobs[0].asking {
			pipeline.Do(ctx, "ASKING")
		}
		c := newCall(now, run.jobs)
		runs[i].command = script.EvalSha(ctx, pipeline, c.keys, c.arguments(fixedNow, redisDeadline)...)
	}
	_, _ = pipeline.Exec(ctx) // each command has its own error
}

func (s *redisShard) read(command *redis.Cmd, jobs []*job, sent, received time.Time) error {
	parts, err := command.StringSlice()
	if err != nil {
		return err
	}
	answer := newReply(parts)
	redisNow, inTime := answer.number(), answer.number()
	if answer.err != nil {
		return answer.err
	}
	s.clock.observe(redisNow, sent, received)
	if inTime == 0 {
		return errLate
	}
	for _, j := range jobs {
		for _, op := range j.operations {
			op.decode(answer)
		}
	}
	return answer.err
}
