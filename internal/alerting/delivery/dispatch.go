package delivery

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
)

const pollInterval = 250 * time.Millisecond

// dispatch gives each delivery that is due to a worker. Every node does so; claims keep them apart.
func (s *Service) dispatch(ctx context.Context) {
	ticks, startDue := time.Tick(s.env.Interval(pollInterval)), s.env.Logged("reading the outbox", s.startDue)
	for {
		select {
		case <-ticks:
		case <-s.sendEnded:
		case <-ctx.Done():
			return
		}
		startDue(ctx)
	}
}

func (s *Service) startDue(ctx context.Context) error {
	found, err := s.candidates(ctx)
	for _, next := range found {
		if ctx.Err() == nil && s.workers.take(next) {
			s.loops.Go(func(ctx context.Context) { s.work(ctx, next) })
		}
	}
	return err
}

// work runs to its end even if the node is stopping: a send that is cut short may have arrived.
func (s *Service) work(running context.Context, next candidate) {
	ctx := context.WithoutCancel(running)
	won, err := s.claim(ctx, next)
	if err != nil || won == nil {
		s.env.Report(ctx, "claiming a delivery", err)
		s.workers.release(next)
		return
	}
	result := outcomeOf(&won.Delivery, s.try(ctx, won), s.now())
	s.count(won, result)
	s.env.Report(ctx, "recording a delivery", s.recordWithRetries(running, won, result))
	s.workers.release(next)
	select {
	case s.sendEnded <- struct{}{}:
	default:
	}
}

func (s *Service) try(ctx context.Context, c *claim) *refusal {
	notice, err := c.notice()
	if err != nil {
		return &refusal{reason: "this node cannot read the stored notice"}
	}
	ctx, cancel := context.WithDeadline(ctx, c.sendBy)
	defer cancel()
	channel, reached := *c.channel, strings.Split(c.Reached, "\n")
	channel.Target.To = slices.DeleteFunc(slices.Clone(channel.Target.To), func(to string) bool { return slices.Contains(reached, to) })
	if c.Reached != "" && len(channel.Target.To) == 0 {
		return nil // the others have been taken off the channel
	}
	return s.send(ctx, &channel, c.ID, notice)
}

// recordWithRetries waits out a database outage, since a success that is not recorded is sent again.
func (s *Service) recordWithRetries(running context.Context, c *claim, result outcome) error {
	for {
		err := s.record(context.WithoutCancel(running), c, result)
		if fault.KindOf(err) != fault.Unavailable {
			return err
		}
		select {
		case <-time.After(pollInterval):
		case <-running.Done():
			return err
		}
	}
}

func (s *Service) count(c *claim, result outcome) {
	switch result.status {
	case Delivered:
		s.delivered.Add(1)
	case Pending:
		s.retried.Add(1)
	case Failed:
		s.failed.Add(1)
		// The reason quotes the receiver, so it stays in the tenant's delivery log.
		s.env.Logger.Warn("gave up on a delivery", "tenant", c.TenantID, "channel", c.ChannelID, "delivery", c.ID, "attempts", c.Attempts)
	}
}
