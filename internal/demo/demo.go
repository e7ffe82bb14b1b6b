// Package demo fills a new Headgate with samples and keeps it busy, through its public API alone.
package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/starter"
)

// Email is the login of the demo's only member.
const Email = "demo@example.com"

// Demo is a tenant with sample plans, keys, owners and alerts.
type Demo struct {
	Password string
	// SampleKey is an API key on the standard plan that no generated traffic uses.
	SampleKey string
	sources   []source
	sale      caller
}

const prepaidOwner = "customer-104"

type object = map[string]any

// sampleKey is an API key and the traffic that it sends.
type sampleKey struct {
	name, plan, owner string
	habits            []habit
}

var sampleKeys = []sampleKey{
	{"Web shop", "standard", "shop", []habit{{35, shopper}, {1.2, impatientShopper}, {0.5, scraper}}},
	{"Mobile app", "standard", "shop", []habit{{15, shopper}}},
	{"Production", "saas", "customer-101", []habit{{9, integration}}},
	{"Staging", "saas", "customer-101", []habit{{1, integration}}},
	{"Nightly sync", "saas", "customer-102", []habit{{3, integration}, {0.1, bulkExport}}},
	{"Reporting", "saas", "customer-103", []habit{{5, integration}}},
	{"Sign-in form", "login", "accounts", []habit{{2, signIn}, {1.5, passwordGuess}}},
	{"Support assistant", "llm", "customer-101", []habit{{0.5, completion}}},
	{"Document summaries", "llm", "customer-103", []habit{{1.2, completion}}},
	{"Coding agent", "prepaid-llm", prepaidOwner, []habit{{0.8, prepaidCompletion}}},
}

var sampleOwners = map[string]object{
	"customer-101": {"anchor_day": 15, "limits": object{"monthly": object{"limit": 1_000_000}}},
	"customer-102": {"anchor_day": 1},
	"customer-103": {"anchor_day": 28, "limits": object{"monthly": object{"limit": 20_000}}},
}

var sampleAlerts = []object{
	{"name": "Password guessing", "plan": "login", "threshold": 0.1, "window": "1m", "min_checks": 20},
	{"name": "Shop rejects most checks", "plan": "standard", "threshold": 0.5, "window": "5m"},
	{"name": "Quota nearly used", "type": "quota", "threshold": 0.8},
}

// Seed signs up at the server behind url, and makes the samples.
func Seed(ctx context.Context, url string) (*Demo, error) {
	d := &Demo{Password: strings.ToLower(rand.Text()[:16])}
	var session struct{ Token string }
	signUp := object{"email": Email, "password": d.Password, "tenant": "Demo"}
	if err := (caller{url: url}).call(ctx, http.MethodPost, "/v1/signup", signUp, &session); err != nil {
		return nil, err
	}
	admin := caller{url, session.Token}
	for _, step := range []func(context.Context, caller) error{addPlans, d.addKeys, addOwners, addGrant, addAlerts, d.addSale} {
		if err := step(ctx, admin); err != nil {
			return nil, fmt.Errorf("making the samples: %w", err)
		}
	}
	return d, nil
}

func addPlans(ctx context.Context, admin caller) error {
	for _, sample := range starter.All() {
		if !slices.ContainsFunc(sampleKeys, func(k sampleKey) bool { return k.plan == sample.Name }) {
			continue
		}
		if err := admin.call(ctx, http.MethodPut, "/v1/plans/"+sample.Name, sample.Plan, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *Demo) addKeys(ctx context.Context, admin caller) (err error) {
	for _, key := range sampleKeys {
		secret, err := key.create(ctx, admin)
		if err != nil {
			return err
		}
		for _, h := range key.habits {
			d.sources = append(d.sources, source{caller{admin.url, secret}, h})
		}
	}
	d.SampleKey, err = sampleKey{name: "Try it yourself", plan: "standard", owner: "playground"}.create(ctx, admin)
	return err
}

func (k sampleKey) create(ctx context.Context, admin caller) (string, error) {
	var made struct{ Secret string }
	err := admin.call(ctx, http.MethodPost, "/v1/keys", object{"name": k.name, "plan": k.plan, "owner": k.owner}, &made)
	return made.Secret, err
}

func addOwners(ctx context.Context, admin caller) error {
	for name, terms := range sampleOwners {
		if err := admin.call(ctx, http.MethodPut, "/v1/owners/"+name, terms, nil); err != nil {
			return err
		}
	}
	return nil
}

// addGrant gives $50, in the plan's millionths of a dollar. The traffic takes about two hours to spend it.
func addGrant(ctx context.Context, admin caller) error {
	grant := object{"rule": "spend", "amount": 50_000_000, "note": "Top-up of $50"}
	return admin.call(ctx, http.MethodPost, "/v1/owners/"+prepaidOwner+"/grants", grant, nil)
}

func addAlerts(ctx context.Context, admin caller) error {
	for _, alert := range sampleAlerts {
		if err := admin.call(ctx, http.MethodPost, "/v1/alerts", alert, nil); err != nil {
			return err
		}
	}
	return nil
}
