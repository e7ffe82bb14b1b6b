package alerting

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
)

const (
	topSubjects = 5
	// subjectsLag is how long to wait for another node's rejected subjects, which it saves separately from its usage.
	subjectsLag = time.Second
	// catchUpTime is how long after a database outage no alert resolves. Nodes are still saving the usage that they
	// held back, so a window may show fewer rejections than it had.
	catchUpTime = 6 * time.Second
)

// evidence is the figures that go into an incident and its notice. For an edit or a deletion it has only the time.
type evidence struct {
	at       time.Time
	reading  *Reading
	rules    []usage.RuleRejections
	subjects []decisionlog.SubjectRejections
}

// evaluate takes alerts that were read before this call, so the usage that it reads is never older than their state.
// It goes on after a failure, so that one tenant's trouble silences no other. What failed has not changed, and the
// next round tries it again.
func (s *Service) evaluate(ctx context.Context, group *alertGroup) error {
	return group.readInParts(ctx, s.read, s.config.DB.Healthy, func(part *alertGroup, readouts []readout) error { return s.act(ctx, part, readouts) })
}

func (s *Service) act(ctx context.Context, group *alertGroup, readouts []readout) error {
	var transitions errgroup.Group
	transitions.SetLimit(transitionsAtOnce)
	for i, a := range group.alerts {
		if next := s.transitionOf(a, &readouts[i]); next != nil {
			transitions.Go(func() error { return s.carryOut(ctx, a, next, &readouts[i]) })
		}
	}
	return transitions.Wait()
}

// transitionOf is nil if nothing is to change.
func (s *Service) transitionOf(a *alertRow, seen *readout) *transition {
	if !a.Settings.V.breachedBy(seen.Reading) && !s.config.DB.SteadyFor(catchUpTime) {
		return nil
	}
	return step(&a.Settings.V, a.Status.V, seen.observation)
}

func (s *Service) carryOut(ctx context.Context, a *alertRow, next *transition, seen *readout) (err error) {
	found := &evidence{at: seen.at, reading: &seen.Reading, rules: seen.topRules}
	if next.event != "" && seen.Rejected > 0 {
		if found.subjects, err = s.subjectsBehind(ctx, a, next.event, seen.at); err != nil {
			return err
		}
	}
	return s.commit(ctx, a, next, found)
}

func (s *Service) subjectsBehind(ctx context.Context, a *alertRow, event EventType, now time.Time) ([]decisionlog.SubjectRejections, error) {
	read := func() ([]decisionlog.SubjectRejections, error) {
		return s.config.DecisionLog.TopSubjects(ctx, a.TenantID, a.Settings.V.filter(), now.Add(-time.Duration(a.Settings.V.Window)), now, topSubjects)
	}
	subjects, err := read()
	if err != nil || len(subjects) > 0 || event != Fired || s.config.DecisionLog.Retention() == 0 {
		return subjects, err
	}
	select {
	case <-time.After(subjectsLag):
		return read()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// recipients is the channels that an alert may notify now.
func (s *Service) recipients(tx *gorm.DB, a *alertRow, now time.Time) ([]string, error) {
	if a.Settings.V.muted(now) {
		return nil, nil
	}
	existing, err := delivery.ChannelIDs(tx, a.TenantID)
	return a.Settings.V.channelsAmong(existing), err
}

// commit saves the new status and queues the notice in one transaction. If several nodes try the same transition,
// all but the first find the alert's revision changed and do nothing, so the notice is sent once.
func (s *Service) commit(ctx context.Context, a *alertRow, next *transition, found *evidence) error {
	return s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		if locked, err := a.lockUnchanged(tx); !locked {
			return err
		}
		if err := s.apply(tx, a, next, found); err != nil {
			return err
		}
		return a.save(tx)
	})
}

// apply records a transition of a locked alert, which the caller then saves or deletes.
func (s *Service) apply(tx *gorm.DB, a *alertRow, next *transition, found *evidence) (err error) {
	incidentID := a.Status.V.Incident
	a.Status.V = next.to
	switch next.event {
	case "":
		return nil
	case Fired:
		incident := a.newIncident(IncidentFiring, found.at)
		incident.Cause = Cause{Window: a.Settings.V.Window, Reading: found.reading, TopRules: found.rules}
		incident.TopSubjects = found.subjects
		incidentID, a.Status.V.Incident = incident.ID, incident.ID
		err = tx.Create(newIncidentRow(a.TenantID, incident)).Error
	case Resolved, AlertEdited, AlertDeleted:
		err = oneIncident(tx, a.TenantID, incidentID).Updates(map[string]any{"state": IncidentResolved, "ended_at": found.at}).Error
	}
	if err != nil {
		return err
	}
	event := Event{IncidentID: incidentID, Type: next.event, At: found.at, Reading: found.reading}
	return s.publish(tx, a, announcement{event, s.rateNotice(a, &event, found), next.notify})
}
