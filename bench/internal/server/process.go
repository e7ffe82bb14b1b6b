// Package server starts the throwaway servers of a benchmark, each as a process on loopback.
package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
)

// Process is a running server. It must be stopped.
type Process struct {
	Address string
	dir     string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// start runs the command made for a free address in a temporary folder, and waits until it listens.
func start(ctx context.Context, command func(address string) *exec.Cmd) (*Process, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "headgate-bench-")
	if err != nil {
		return nil, err
	}
	p := &Process{Address: address, dir: dir, cmd: command(address), exited: make(chan struct{})}
	if err := p.launch(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := p.awaitListening(ctx); err != nil {
		defer p.Stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", p.cmd.Path, err, p.Log())
	}
	return p, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (p *Process) launch() error {
	log, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = p.dir, log, log
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // a server that ends early shows as failed requests
		close(p.exited)
	}()
	return nil
}

func (p *Process) awaitListening(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if conn, err := net.Dial("tcp", p.Address); err == nil {
			return conn.Close()
		}
		select {
		case <-p.exited:
			return errors.New(p.cmd.ProcessState.String())
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop ends the process and removes its folder.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	os.RemoveAll(p.dir)
}

func (p *Process) logPath() string { return filepath.Join(p.dir, "log") }

// Log returns the end of what the process has printed.
func (p *Process) Log() string {
	const tail = 2000
	log, err := os.ReadFile(p.logPath())
	if err != nil {
		return err.Error()
	}
	return string(log[max(len(log)-tail, 0):])
}

// PeakMemory returns the most bytes the process has had resident, or NaN on a system without /proc.
func (p *Process) PeakMemory() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return math.NaN()
	}
	return 1024 * sum(string(status), "VmHWM:")
}

// CPUSeconds returns the user and system time that the process has had, or NaN on a system without /proc.
func (p *Process) CPUSeconds() float64 {
	const userField, ticksPerSecond = 11, 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return math.NaN()
	}
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var user, system float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(afterName)[userField:], " "), &user, &system)
	return (user + system) / ticksPerSecond
}
