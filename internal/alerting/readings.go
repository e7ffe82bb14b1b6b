package alerting

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/usage"
)

// alertGroup is some alerts whose windows one statement reads. Most tenants keep the default window, so most
// alerts are in one group.
type alertGroup struct {
	span   usage.WindowSpan
	alerts []*alertRow
	// turn is 0 if this is some tenant's first group in the round, 1 if it is at best a second, and so on.
	turn int
}

// groupInTurns puts each tenant's first group before any tenant's second. Which is a tenant's first is left to chance,
// so that no alert is last in every round.
func groupInTurns(alerts []*alertRow) (groups []*alertGroup) {
	rand.Shuffle(len(alerts), func(i, j int) { alerts[i], alerts[j] = alerts[j], alerts[i] })
	bySpan, spansOf := map[usage.WindowSpan]*alertGroup{}, map[string][]usage.WindowSpan{}
	for _, a := range alerts {
		span := usage.WindowSpan{Length: time.Duration(a.Settings.V.Window), Key: a.Settings.V.Key}
		turn := slices.Index(spansOf[a.TenantID], span)
		if turn < 0 {
			turn, spansOf[a.TenantID] = len(spansOf[a.TenantID]), append(spansOf[a.TenantID], span)
		}
		if bySpan[span] == nil {
			bySpan[span] = &alertGroup{span: span, turn: turn}
			groups = append(groups, bySpan[span])
		}
		group := bySpan[span]
		group.alerts, group.turn = append(group.alerts, a), min(group.turn, turn)
	}
	slices.SortStableFunc(groups, func(a, b *alertGroup) int { return cmp.Compare(a.turn, b.turn) })
	return groups
}

type groupReader func(context.Context, *alertGroup) ([]readout, error)

// readInParts halves a group whose read fails on a healthy database, since one tenant's usage may be the cause.
// It follows only one failing half: if both fail, the database is slow for everyone, and more reads would make it slower.
func (g *alertGroup) readInParts(ctx context.Context, read groupReader, healthy func() bool, use func(*alertGroup, []readout) error) error {
	var failures []error
	for parts := []*alertGroup{g}; ; {
		var failed []*alertGroup
		var cause error
		for _, part := range parts {
			if readouts, err := read(ctx, part); err != nil {
				failed, cause = append(failed, part), err
			} else {
				failures = append(failures, use(part, readouts))
			}
		}
		if len(failed) != 1 || len(failed[0].alerts) == 1 || ctx.Err() != nil || !healthy() {
			return errors.Join(append(failures, cause)...)
		}
		parts = failed[0].halves()
	}
}

// halves keeps a tenant's alerts together for as long as it can.
func (g *alertGroup) halves() []*alertGroup {
	slices.SortFunc(g.alerts, func(a, b *alertRow) int { return cmp.Compare(a.TenantID, b.TenantID) })
	middle := len(g.alerts) / 2
	if first := slices.IndexFunc(g.alerts, func(a *alertRow) bool { return a.TenantID == g.alerts[middle].TenantID }); first > 0 {
		middle = first
	} else if next := slices.IndexFunc(g.alerts, func(a *alertRow) bool { return a.TenantID != g.alerts[0].TenantID }); next > 0 {
		middle = next
	}
	return []*alertGroup{{span: g.span, alerts: g.alerts[:middle]}, {span: g.span, alerts: g.alerts[middle:]}}
}

// readout is what the database says about one alert at one moment.
type readout struct {
	observation
	topRules []usage.RuleRejections
}

// read takes two statements at most, however many alerts the group has.
func (s *Service) read(ctx context.Context, group *alertGroup) ([]readout, error) {
	now, queries := s.now(), make([]usage.WindowQuery, len(group.alerts))
	for i, a := range group.alerts {
		queries[i] = usage.WindowQuery{TenantID: a.TenantID, Plan: a.Settings.V.Plan, Rule: a.Settings.V.Rule}
	}
	windows, err := s.config.Usage.Windows(ctx, group.span, queries, now)
	if err != nil {
		return nil, err
	}
	readouts := make([]readout, len(windows))
	for i, window := range windows {
		readouts[i] = readout{observation{Reading: newReading(window.Checks, window.Rejected), at: now}, window.TopRules}
	}
	return readouts, s.addRecipients(ctx, group.alerts, readouts)
}

// addRecipients fills in the channels of the alerts that are breached and not muted.
func (s *Service) addRecipients(ctx context.Context, alerts []*alertRow, readouts []readout) error {
	var notifying []int
	var tenantIDs []string
	for i, a := range alerts {
		if a.Settings.V.breachedBy(readouts[i].Reading) && !a.Settings.V.muted(readouts[i].at) {
			notifying, tenantIDs = append(notifying, i), append(tenantIDs, a.TenantID)
		}
	}
	if len(notifying) == 0 {
		return nil
	}
	return s.config.DB.Read(ctx, func(db *gorm.DB) error {
		channels, err := delivery.ChannelIDsByTenant(db, tenantIDs)
		for _, i := range notifying {
			readouts[i].recipients = alerts[i].Settings.V.channelsAmong(channels[alerts[i].TenantID])
		}
		return err
	})
}
