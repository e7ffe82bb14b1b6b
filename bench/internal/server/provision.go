package server

import (
	"context"
	"encoding/json"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

type object = map[string]any

// Provision signs up on a Headgate node and writes the plan and keys that the work needs, all over
// the public API. It returns the keys' secrets.
func Provision(ctx context.Context, address string, w work.Work) ([]string, error) {
	team, err := SignUp(ctx, address)
	if err != nil {
		return nil, err
	}
	defer team.Close()
	encoded, _ := json.Marshal(plan(w)) // plain values cannot fail
	if err := team.PutPlan(ctx, work.Plan, string(encoded)); err != nil {
		return nil, err
	}
	return team.CreateKeys(ctx, work.Plan, w.Keys, work.Owner)
}

func plan(w work.Work) object {
	var rules []object
	for _, r := range w.Rules {
		rule := object{"name": r.Name, "algorithm": r.Algorithm, "limit": w.Capacity(r)}
		switch r.Algorithm {
		case "token_bucket":
			rule["limit"], rule["period"], rule["burst"] = 1, work.Refill.String(), w.Capacity(r)
		case "fixed_window":
			rule["period"] = "1h"
		case "calendar":
			rule["period"] = "month"
		}
		if r.By != "" {
			rule["by"] = []string{r.By}
		}
		if w.Leased {
			rule["sync"] = "leased"
		}
		rules = append(rules, rule)
	}
	return object{"rules": rules}
}
