// Package load sends a list of requests to a server in a cycle: with wrk to measure, and by itself
// to read the answers.
package load

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience turns a server that hangs into an error.
const patience = 30 * time.Second

//go:embed wrk.lua
var script []byte

// Generator sends Count requests in a cycle. Each run goes on where the last one stopped.
type Generator struct {
	Address string
	Count   int
	// Request returns a request as it goes on the wire.
	Request func(index int) string

	dir           string
	offsets       []int
	sent, inDoubt int
}

// Result describes a run of wrk. Refused answers are those with a status of 400 or more.
type Result struct {
	Sent, Answered, Refused, Failed int
	Bytes, Seconds, CPUSeconds      float64
	// P50 and P99 are latencies in milliseconds.
	P50, P99 float64
}

// WriteFiles puts wrk's script and the requests in a folder. It must come before Measure.
func (g *Generator) WriteFiles(dir string) error {
	g.dir = dir
	var requests []byte
	for i := range g.Count {
		g.offsets = append(g.offsets, len(requests))
		request := g.Request(i)
		requests = fmt.Appendf(requests, "%d\n%s", len(request), request)
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "wrk.lua"), script, 0o600),
		os.WriteFile(filepath.Join(dir, "requests"), requests, 0o600))
}

// Measure runs wrk for a whole number of seconds.
func (g *Generator) Measure(ctx context.Context, duration time.Duration, connections int) (result Result, err error) {
	wrk := exec.CommandContext(ctx, "wrk", "--threads=1", fmt.Sprint("--connections=", connections),
		fmt.Sprint("--duration=", duration.Seconds()), fmt.Sprint("--timeout=", patience.Seconds()), "--script=wrk.lua",
		"http://"+g.Address, "requests", fmt.Sprint(g.offsets[g.sent%g.Count]))
	wrk.Dir = g.dir
	output, err := wrk.CombinedOutput()
	if err != nil {
		return result, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	_, line, _ := bytes.Cut(output, []byte("\nresult "))
	if json.Unmarshal(line, &result) != nil || result.Failed > 0 || result.Answered == 0 {
		return result, fmt.Errorf("wrk had failed requests, or no answers:\n%s", output)
	}
	result.CPUSeconds = (wrk.ProcessState.UserTime() + wrk.ProcessState.SystemTime()).Seconds()
	g.sent += result.Sent
	// wrk hangs up on the requests in flight, and does not say which they were. They are among its last.
	last := min(result.Sent, 32*connections)
	g.inDoubt += min(result.Sent-result.Answered, g.cycles(g.sent)-g.cycles(g.sent-last))
	return result, nil
}

// cycles returns how many of so many requests were the first of the list.
func (g *Generator) cycles(sent int) int { return (sent + g.Count - 1) / g.Count }

// TimesSentFirst returns the least and the most times that the server can have had the first request.
func (g *Generator) TimesSentFirst() (least, most int) {
	return g.cycles(g.sent) - g.inDoubt, g.cycles(g.sent)
}

// Verify judges one answer.
type Verify func(status int, body []byte) error

// Send sends the next count requests, and stops at the first wrong answer.
func (g *Generator) Send(ctx context.Context, count, connections int, verify Verify) error {
	group, ctx := errgroup.WithContext(ctx)
	first, end := g.sent, g.sent+count
	g.sent = end
	for i := range min(connections, count) {
		group.Go(func() error { return g.sendEvery(ctx, first+i, end, connections, verify) })
	}
	return group.Wait()
}

// SendFirst sends the first request out of turn.
func (g *Generator) SendFirst(ctx context.Context, verify Verify) error {
	return g.sendEvery(ctx, 0, 1, 1, verify)
}

func (g *Generator) sendEvery(ctx context.Context, first, end, step int, verify Verify) error {
	conn, err := net.DialTimeout("tcp", g.Address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for i := first; i < end && err == nil && ctx.Err() == nil; i += step {
		err = exchange(conn, answers, g.Request(i%g.Count), verify)
	}
	return errors.Join(err, ctx.Err())
}

func exchange(conn net.Conn, answers *bufio.Reader, request string, verify Verify) error {
	_ = conn.SetDeadline(time.Now().Add(patience)) // on a closed connection, the write fails too
	if _, err := io.WriteString(conn, request); err != nil {
		return err
	}
	answer, err := http.ReadResponse(answers, nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		return err
	}
	if err := verify(answer.StatusCode, body); err != nil {
		return fmt.Errorf("wrong answer: %w; got %d %.600s", err, answer.StatusCode, body)
	}
	return nil
}
