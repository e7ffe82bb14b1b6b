package client

import (
	"context"
	"time"
)

// Load is how the protected system is doing. A signal left at zero is never past its target.
type Load struct {
	Latency time.Duration
	// CPU and Memory are shares from 0 to 1.
	CPU, Memory float64
}

// AdaptiveLimit is how one adaptive rule stands.
type AdaptiveLimit struct {
	Name string `json:"name"`
	// Limit is the plan's, and EffectiveLimit the one in force.
	Limit          int64 `json:"limit"`
	EffectiveLimit int64 `json:"effective_limit"`
}

type loadJSON struct {
	LatencyMs float64 `json:"latency_ms"`
	CPU       float64 `json:"cpu"`
	Memory    float64 `json:"memory"`
}

type adaptiveLimitsJSON struct {
	Rules []AdaptiveLimit `json:"rules"`
}

// ReportLoad steers the adaptive rules of the key's plan. The key must have been made with reports_load.
func (c *Client) ReportLoad(ctx context.Context, load Load) ([]AdaptiveLimit, error) {
	var answer adaptiveLimitsJSON
	err := c.call(ctx, "/v1/load", loadJSON{float64(load.Latency) / float64(time.Millisecond), load.CPU, load.Memory}, &answer)
	return answer.Rules, err
}
