// Package dbloop runs the background loops that use the database.
//
// A Group repeats housekeeping, such as deleting expired rows. A Writer is a Group that also saves what
// checks have left in memory, so that no check waits for SQL.
package dbloop

import (
	"context"
	"log/slog"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/database"
)

// Env is what every component with such loops needs from its node.
type Env struct {
	DB       *database.DB
	Logger   *slog.Logger
	Now      func() time.Time
	Progress *Progress
	// Speedup makes the loops run so many times as often, so that tests wait less. A server leaves it at zero.
	Speedup int
}

// Interval applies Speedup to a loop's usual interval.
func (e *Env) Interval(usual time.Duration) time.Duration {
	return usual / time.Duration(max(e.Speedup, 1))
}

// Report logs that doing something, such as "expiring incidents", failed. It logs nothing, and returns
// false, if the work was cancelled or the database is down: the database logs its own outage.
func (e *Env) Report(ctx context.Context, doing string, err error) (logged bool) {
	if logged = err != nil && ctx.Err() == nil && e.DB.Healthy(); logged {
		e.Logger.Error(doing+" failed, and will be tried again", "error", err)
	}
	return logged
}

// Logged wraps the work of one loop, so that failures in a row log two lines: the first, and the recovery.
func (e *Env) Logged(doing string, work func(context.Context) error) func(context.Context) {
	failing := false
	return func(ctx context.Context) {
		switch err := e.Progress.run(doing, func() error { return work(ctx) }); {
		case !failing:
			failing = e.Report(ctx, doing, err)
		case err == nil:
			failing = false
			e.Logger.Info(doing + " works again")
		}
	}
}

// Group is a background.Group whose repeated work may fail.
type Group struct {
	*background.Group
	env Env
}

// NewGroup returns an empty group.
func NewGroup(env Env) *Group { return &Group{Group: background.NewGroup(), env: env} }

// Every runs work at an interval, one run at a time, and logs its failures as Logged does.
func (g *Group) Every(interval time.Duration, doing string, work func(context.Context) error) {
	g.Group.Every(g.env.Interval(interval), g.env.Logged(doing, work))
}

// NowAndEvery is Every with a first run at once.
func (g *Group) NowAndEvery(interval time.Duration, doing string, work func(context.Context) error) {
	g.Group.NowAndEvery(g.env.Interval(interval), g.env.Logged(doing, work))
}
