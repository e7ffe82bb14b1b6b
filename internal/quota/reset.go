package quota

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// CountersReset says what was reset or, in a dry run, would be.
type CountersReset struct {
	// The rules' names.
	Reset []string `json:"reset" validate:"required"`
	// Their counters, in the same order.
	Counters []Counter `json:"counters" validate:"required"`
	// Nothing was reset.
	DryRun bool `json:"dry_run,omitzero"`
} // @name CountersReset

// Recorder makes a change, and keeps a record of what was changed.
type Recorder func(ctx context.Context, changed any, change func() error) error

// Reset forgets counters that a check would touch. If only is not empty, it names the rules to reset.
func (s *Service) Reset(ctx context.Context, caller catalog.Caller, check *Check, only []string, record Recorder) (*CountersReset, error) {
	a, err := s.countersOf(caller, check)
	if err != nil {
		return nil, err
	}
	reset, chosen, err := a.toReset(only)
	if err != nil || reset.DryRun {
		return reset, err
	}
	if err := record(ctx, reset, func() error { return s.counters.Reset(ctx, caller.Counters, chosen.Work()) }); err != nil {
		return nil, err
	}
	return reset, s.announceReset(ctx, &caller.Holder, chosen)
}

// toReset spares a counter that is wider than what was asked about, unless its rule is named: freeing one
// user must not hand the whole owner a new month, nor freeing one owner the whole tenant.
func (a *attempt) toReset(only []string) (reset *CountersReset, chosen *plan.Selection, err error) {
	reset, chosen = &CountersReset{DryRun: a.request.dryRun}, &plan.Selection{}
	somebody := a.request.User != "" || a.request.IP.IsValid() || len(a.request.Attrs) > 0
	for i, applied := range a.selection.Applied {
		claim := a.selection.Claims[i]
		if claim.Leaves() {
			claim.Other = limiter.ID{} // the whole room is emptied
		}
		wider := applied.Subject() == "" && (somebody || claim.Scope == limiter.TenantScope)
		if slices.Contains(only, applied.Name) || len(only) == 0 && !wider {
			reset.Reset, reset.Counters = append(reset.Reset, applied.Name), append(reset.Counters, a.counter(i))
			chosen.Claims, chosen.Applied = append(chosen.Claims, claim), append(chosen.Applied, applied)
		}
	}
	for _, ban := range a.selection.Bans {
		if slices.ContainsFunc(chosen.Claims, func(c limiter.Claim) bool { return c.Counter == ban.Other }) {
			chosen.Bans = append(chosen.Bans, ban)
		}
	}
	for _, name := range only {
		if !slices.Contains(reset.Reset, name) {
			return nil, nil, fault.New(fault.Invalid, "rule %q does not apply to this check, so nothing was reset", wire.Excerpt(name))
		}
	}
	return reset, chosen, nil
}
