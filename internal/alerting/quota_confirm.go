package alerting

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

// confirm reads the counters of some crossings, and leaves out what is only reserved. It returns copies of those that
// have reached the line, and the originals of all that need no further look. One that reservations hold above the
// line, or whose counter cannot be read, is in neither list.
func (s *Service) confirm(ctx context.Context, alert *watchedAlert, crossings []*crossing) (reached, finished []*crossing) {
	readings := make([]*limiter.Check, len(crossings))
	for i, c := range crossings {
		claims := []limiter.Claim{c.claim, quota.Unsettled(c.owner, &c.claim)}
		readings[i] = &limiter.Check{Owner: c.owner, Claims: claims, DryRun: true, OnFailure: limiter.Deny}
		claims[0].Cost, claims[1].Cost = 0, 0
	}
	s.config.Counters.Decide(ctx, readings...)
	for i, c := range crossings {
		confirmed, pending := alert.judge(c, readings[i], s.now())
		if confirmed != nil {
			reached = append(reached, confirmed)
		}
		if !pending {
			finished = append(finished, c)
		}
	}
	return reached, finished
}

func (alert *watchedAlert) judge(c *crossing, reading *limiter.Check, now time.Time) (confirmed *crossing, pending bool) {
	switch over := !now.Before(c.ResetsAt); {
	case over && c.estimated:
		return nil, false
	case over:
		return c, false
	case reading.Err != nil || reading.Result.Degraded:
		return nil, true
	}
	read := levelOf(&c.claim, &reading.Result.Verdicts[0])
	settled := read.less(reading.Result.Verdicts[1].Used)
	if !alert.reachedAt(settled) {
		return nil, alert.reachedAt(read)
	}
	confirmed = new(*c)
	if c.Used == 0 {
		confirmed.fromBelow, confirmed.key.limit = !alert.reachedAt(settled.less(c.claim.Cost)), alert.line(settled)
	}
	if c.estimated || settled.used < c.Used {
		alert.show(&confirmed.QuotaUse, settled)
	}
	return confirmed, false
}
