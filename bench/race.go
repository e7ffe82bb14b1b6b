package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/headgate-quota/headgate/bench/internal/server"
	"github.com/headgate-quota/headgate/bench/internal/work"
	"github.com/headgate-quota/headgate/client"
)

const (
	raceClients, raceCallers, raceUsers = 8, 8, 16
	raceLimit                           = 20_000
)

// raceToTheLimit has several clients ask for twice a leased quota. It returns how far past it the luckiest user got.
func raceToTheLimit(ctx context.Context, address string) (float64, error) {
	key, err := keyOnLeasedQuota(ctx, address)
	if err != nil {
		return 0, err
	}
	checks, allowed := checksOf(raceUsers), make([]atomic.Int64, raceUsers)
	callers, ctx := errgroup.WithContext(ctx)
	for range raceClients {
		headgate, err := client.New("http://"+address, key, client.WithTimeout(patience))
		if err != nil {
			return 0, err
		}
		defer headgate.Close()
		for range raceCallers {
			callers.Go(func() error { return race(ctx, headgate, checks, allowed) })
		}
	}
	err = callers.Wait()
	most := math.Inf(-1)
	for user := range allowed {
		most = max(most, float64(allowed[user].Load()))
	}
	return most - raceLimit, err
}

func race(ctx context.Context, headgate *client.Client, checks []client.Check, allowed []atomic.Int64) error {
	for i := range 2 * raceLimit * raceUsers / (raceClients * raceCallers) {
		decision, err := headgate.Check(ctx, checks[i%raceUsers])
		if err := cmp.Or(err, decision.Failure); err != nil {
			return err
		}
		if decision.Allowed {
			allowed[i%raceUsers].Add(1)
		}
	}
	return nil
}

func keyOnLeasedQuota(ctx context.Context, address string) (string, error) {
	team, err := server.SignUp(ctx, address)
	if err != nil {
		return "", err
	}
	defer team.Close()
	const plan = `{"rules": [{"name": "r", "by": ["user"], "algorithm": "calendar", "period": "year", "limit": %d, "sync": "leased"}]}`
	if err := team.PutPlan(ctx, work.Plan, fmt.Sprintf(plan, raceLimit)); err != nil {
		return "", err
	}
	keys, err := team.CreateKeys(ctx, work.Plan, 1, work.Owner)
	if err != nil {
		return "", err
	}
	return keys[0], nil
}
