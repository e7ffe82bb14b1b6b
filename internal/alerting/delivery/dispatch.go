package delivery

import (
	"context"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	pollInterval = 250 * time.Millisecond
	// gone starts the reason of a failure after which a receiver must be left alone. The channel's other notices then
	// fail unsent, until a test arrives or the URL is changed.
	gone = "nothing more is sent until a test arrives or the URL is changed, since "
)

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
	won, wait, err := s.claim(ctx, next)
	switch {
	case err != nil || won == nil && wait == 0:
		s.env.Report(ctx, "claiming a delivery", err)
		s.workers.release(next)
		return
	case won == nil:
		sleep(running, s.env.Interval(wait))
	default:
		failure := s.try(ctx, won)
		result := won.outcome(failure, s.now())
		s.count(won, result)
		s.env.Report(ctx, "recording a delivery", s.recordWithRetries(running, won, failure, result))
	}
	s.workers.release(next)
	select {
	case s.sendEnded <- struct{}{}:
	default:
	}
}

func (s *Service) try(ctx context.Context, c *claim) *refusal {
	switch {
	case c.content == nil:
		return &refusal{reason: "this node cannot read the stored notice"}
	case strings.HasPrefix(c.channel.Failing, gone):
		return &refusal{reason: c.channel.Failing, final: true}
	case c.Reached != "" && len(c.permit.to) == 0:
		return nil // the others have been taken off the channel
	}
	ctx, cancel := context.WithDeadline(ctx, c.sendBy)
	defer cancel()
	return s.send(ctx, c.permit.narrow(*c.channel), c.ID, c.content)
}

// recordWithRetries waits out a database outage, since a success that is not recorded is sent again.
func (s *Service) recordWithRetries(running context.Context, c *claim, failure *refusal, result outcome) error {
	for {
		err := s.record(context.WithoutCancel(running), c, failure, result)
		if fault.KindOf(err) != fault.Unavailable || !sleep(running, pollInterval) {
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
