package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/server"
	"github.com/headgate-quota/headgate/bench/internal/work"
)

// neighbourPace is how often the quiet tenant sends a check.
const neighbourPace = 4 * time.Millisecond

func neighbour() scenario {
	s := scenario{name: "neighbour", about: "one tenant's checks while another does its worst", optional: true, run: measureNeighbours}
	for _, h := range hogs {
		s.contenders = append(s.contenders, contender{name: h.name})
		s.targets = append(s.targets,
			target{p99Growth, h.name, alone, atMost, 3}, target{spoilt, h.name, alone, atMost, 0}, target{peakMemory, h.name, alone, under, 1000})
	}
	return s
}

func measureNeighbours(ctx context.Context, opts options) (results map[string]figures, err error) {
	results = map[string]figures{}
	for _, h := range hogs {
		if results[h.name], err = h.measure(ctx, opts); err != nil {
			return nil, fmt.Errorf("%s: %w", h.name, err)
		}
	}
	return results, nil
}

// measure gives the hog a node of its own, with the default Redis timeout, so that a stall shows as degraded answers.
func (h *hog) measure(ctx context.Context, opts options) (figures, error) {
	redisAddress := ""
	if !h.embedded {
		redis, err := server.StartRedis(ctx)
		if err != nil {
			return nil, err
		}
		defer redis.Stop()
		redisAddress = redis.Address
	}
	node, err := server.StartHeadgate(ctx, opts.headgate, redisAddress, append(h.settings, "HEADGATE_REDIS_TIMEOUT=100ms")...)
	if err != nil {
		return nil, err
	}
	defer node.Stop()
	keys, err := server.Provision(ctx, node.Address, work.Work{Rules: work.Mixed, Keys: 1})
	if err != nil {
		return nil, err
	}
	team, err := server.SignUp(ctx, node.Address)
	if err != nil {
		return nil, err
	}
	defer team.Close()
	busy := &busyTenant{Team: team, shrink: opts.shrink}
	request, err := h.prepare(ctx, busy)
	if err != nil {
		return nil, err
	}
	quietP99, _, quietErr := watchNeighbour(ctx, team, keys[0], opts.duration)

	hogging, stop := context.WithCancel(ctx)
	var callers sync.WaitGroup
	for range max(h.callers, 1) {
		callers.Go(func() {
			for hogging.Err() == nil {
				request(hogging)
			}
		})
	}
	busyP99, spoiltAnswers, err := watchNeighbour(ctx, team, keys[0], 2*opts.duration)
	stop()
	callers.Wait()
	return figures{
		p99: busyP99, p99Growth: busyP99 / quietP99, spoilt: spoiltAnswers, peakMemory: node.PeakMemory() / 1e6,
		hogRequests: float64(busy.answered.Load()), hogRefusals: float64(busy.refused.Load()),
	}, errors.Join(quietErr, err)
}

// watchNeighbour sends checks at a steady pace. It counts as spoilt each answer that is degraded or no 200.
func watchNeighbour(ctx context.Context, via *server.Team, key string, duration time.Duration) (p99Ms, spoilt float64, err error) {
	var times []time.Duration
	pace := time.NewTicker(neighbourPace)
	defer pace.Stop()
	for end := time.Now().Add(duration); time.Now().Before(end); <-pace.C {
		var answer strings.Builder
		check, began := fmt.Sprintf(`{"user": %d, "ip": "203.0.113.7"}`, len(times)%100), time.Now()
		status, err := via.Send(ctx, key, http.MethodPost, "/v1/check", check, &answer)
		if err != nil {
			return 0, 0, err
		}
		if times = append(times, time.Since(began)); status != http.StatusOK || strings.Contains(answer.String(), "degraded") {
			spoilt++
		}
	}
	slices.Sort(times)
	return times[len(times)*99/100].Seconds() * 1000, spoilt, nil
}
