//go:build clients

package sdk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// patientMs leaves time for a busy machine, where a timeout would fail open.
	patientMs    = 10_000
	awaitTimeout = 20 * time.Second
	pollInterval = 20 * time.Millisecond
	// timedTries is how often a case is played before one of its timed steps fails it.
	timedTries = 10
)

var defaultRules = []object{{"name": "r", "by": []string{"user"}, "algorithm": "sliding_log", "limit": 2, "period": "1h"}}

// step has one of Do, App, Server, Sent and Fault.
type step struct {
	Do           object
	App          *appRequest
	Server, Sent string
	Fault        *fault

	Want   any
	TookMs string `json:"took_ms"`
	Times  int
	Await  bool
	// Timed marks a step that a pause of the machine can spoil. It is not for one that could show a race in a client.
	Timed bool
}

type appRequest struct {
	Method, Path string
	Headers      map[string]string
	HangUpMs     int `json:"hang_up_ms"`
	AtOnce       int `json:"at_once"`
}

// scene is one run of a case, with a plan, a key, a proxy and a client of its own.
type scene struct {
	t      *testing.T
	driver *driver
	team   team
	proxy  *proxy
	app    string
	values map[string]string
}

func newScene(t *testing.T, c testCase, driver *driver, team team) *scene {
	if c.Rules == nil {
		c.Rules = defaultRules
	}
	plan, key := team.keyOn(t, c.Rules)
	s := &scene{t: t, driver: driver, team: team, proxy: startProxy(t, team.server)}
	s.values = map[string]string{"$key": key, "$plan": plan, "$tenant": team.id, "$long": strings.Repeat("x", 9000), "$huge": strings.Repeat("x", 2<<20)}
	driver.must(t, s.amend(object{"op": "open", "url": s.proxy.url, "key": key, "timeout_ms": patientMs, "on_failure": "allow"}, c.Open))
	return s
}

// amend changes a command's fields. A null removes one.
func (s *scene) amend(command, changes object) object {
	filled, _ := parse(s.fill(encode(changes))).(object)
	maps.Copy(command, filled)
	maps.DeleteFunc(command, func(_ string, value any) bool { return value == nil })
	return command
}

func (s *scene) fill(text string) []byte {
	for name, value := range s.values {
		text = strings.ReplaceAll(text, name, value)
	}
	return []byte(text)
}

// play starts again in a new scene when a timed step does not fit. Any other step fails the test at once.
func play(t *testing.T, steps []json.RawMessage, setUp func() *scene) {
	for range timedTries {
		problem := setUp().playOnce(steps)
		if problem == "" {
			return
		}
		t.Log(problem)
	}
	t.Fatalf("a timed step failed in each of %d tries", timedTries)
}

func (s *scene) playOnce(steps []json.RawMessage) (ofTimedStep string) {
	for i, text := range steps {
		var step step
		decodeStrictly(s.t, s.fill(string(text)), &step)
		if problem := s.repeat(step); problem != "" {
			problem = fmt.Sprintf("step %d: %s\n%s", i+1, problem, text)
			if !step.Timed {
				s.t.Fatal(problem)
			}
			return problem
		}
	}
	return ""
}

func (s *scene) repeat(step step) (problem string) {
	began := time.Now()
	for range max(step.Times, 1) {
		problem = s.try(step)
		for end := time.Now().Add(awaitTimeout); problem != "" && step.Await && time.Now().Before(end); {
			time.Sleep(pollInterval)
			problem = s.try(step)
		}
		if problem != "" {
			return problem
		}
	}
	if step.TookMs == "" {
		return ""
	}
	return mismatch("took_ms", step.TookMs, float64(time.Since(began).Milliseconds()))
}

func (s *scene) try(step step) (problem string) {
	got := s.act(step)
	if step.Want == nil {
		return ""
	}
	if problem = mismatch("answer", step.Want, got); problem != "" {
		problem = fmt.Sprintf("%s\ngot %.1000s", problem, encode(got))
	}
	return problem
}

func (s *scene) act(step step) any {
	switch {
	case step.Do != nil:
		return s.command(step.Do)
	case step.App != nil:
		return s.visit(*step.App)
	case step.Server != "":
		return s.team.call(s.t, http.MethodGet, step.Server, nil)
	case step.Sent != "":
		return s.proxy.sent(step.Sent)
	}
	require.NotNil(s.t, step.Fault, "the step does nothing")
	s.proxy.set(*step.Fault)
	return nil
}

// command writes out "copies" of a check as a list, and keeps the last ticket.
func (s *scene) command(command object) object {
	if copies, ok := command["copies"].(float64); ok {
		checks, _ := command["checks"].([]any)
		for i := range int(copies) {
			checks = append(checks, parse([]byte(strings.ReplaceAll(encode(command["check"]), "$n", strconv.Itoa(i)))))
		}
		command = object{"op": command["op"], "checks": checks}
	}
	answer := s.driver.ask(s.t, command)
	require.NotRegexp(s.t, `hgk_\w`, encode(answer["error"]), "a key is in an error's text")
	if result, _ := answer["result"].(object); fits("*", result["ticket"]) {
		s.values["$ticket"] = result["ticket"].(string)
	}
	return answer
}

func (s *scene) visit(r appRequest) any {
	ctx, hangUp := context.WithCancel(s.t.Context())
	defer hangUp()
	if r.HangUpMs > 0 {
		// The time counts from the app's check, or a busy machine would hang up before the app has the request.
		s.proxy.onNextCheck(func() { time.AfterFunc(time.Duration(r.HangUpMs)*time.Millisecond, hangUp) })
	}
	answers := make([]any, max(r.AtOnce, 1))
	var visitors sync.WaitGroup
	for i := range answers {
		visitors.Go(func() { answers[i] = send(ctx, r.Method, strings.TrimRight(s.app, "/")+r.Path, r.Headers, "") })
	}
	visitors.Wait()
	if r.AtOnce == 0 {
		return answers[0]
	}
	return answers
}
