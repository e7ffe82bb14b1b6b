package client

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// These bound the memory of rejections and of leases. A check past either goes to the server.
const (
	maxRemembered     = 10_000
	maxRememberedSize = 2 << 10
)

// shortcuts are the ways in which a check does without a request of its own.
type shortcuts struct {
	sharing    sharing
	rejections *rejections
	leases     *leases
}

// identity is the same for two checks only if the server could not tell them apart.
type identity struct{ key, body string }

func newShortcuts(c *Client) *shortcuts {
	return &shortcuts{sharing: sharing{lanes: map[string]*lane{}}, rejections: newRejections(c), leases: newLeases(c)}
}

func (s *shortcuts) ask(ctx context.Context, c *Client, check *Check, body json.RawMessage) (verdict, error) {
	if err := ctx.Err(); err != nil {
		return verdict{}, err
	}
	if check.DryRun || check.IdempotencyKey != "" || len(body) > maxRememberedSize {
		return s.sharing.ask(ctx, c, check, body)
	}
	id, now := identity{c.key, string(body)}, time.Now()
	known := s.leases.spend(id, now)
	if known == nil {
		known = s.rejections.repeat(id, now)
	}
	if known != nil {
		return known.at(now), nil
	}
	decision, err := s.sharing.ask(ctx, c, check, body)
	if decision.repeatFor > 0 {
		s.rejections.remember(id, keep(decision, now))
	}
	if decision.leasable && !check.Reserve {
		s.leases.offer(id, keep(decision, now))
	}
	return decision, err
}

// kept is a decision to give again. It never changes, and shares no memory with what callers get.
type kept struct {
	decision    verdict
	policy      string
	asked, came time.Time
}

func keep(d verdict, asked time.Time) *kept {
	return &kept{decision: d.detached(), policy: d.Header.Get(policyHeader), asked: asked, came: time.Now()}
}

func (d verdict) detached() verdict {
	d.Rules, d.Skipped, d.Meta, d.Header = slices.Clone(d.Rules), slices.Clone(d.Skipped), slices.Clone(d.Meta), nil
	return d
}

// at counts times down from when the answer came, so that a retry is never early.
func (k *kept) at(now time.Time) verdict {
	d, age := k.decision.detached(), max(now.Sub(k.came), 0).Truncate(time.Millisecond)
	if d.Reset = max(d.Reset-age, 0); d.RetryAfter > 0 {
		d.RetryAfter = max(d.RetryAfter-age, time.Millisecond)
	}
	for i := range d.Rules {
		d.Rules[i].Reset = max(d.Rules[i].Reset-age, 0)
	}
	d.Header = d.headers(k.policy, now)
	return d
}
