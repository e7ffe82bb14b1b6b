package testserver

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	pollInterval = 5 * time.Millisecond
	// Redis and PostgreSQL both log these words. Unlike a successful dial, they cannot come from another process.
	readyLine     = "ready to accept connections"
	portTakenLine = "address already in use"
)

// watchdogScript blocks on a pipe that only the test binary holds, so it wakes however that binary ends. It then
// does what the binary no longer can. Linux's parent-death signal would leave the folder, and macOS has none.
const watchdogScript = `read -r _; kill -"$1" "$2"; kill -CONT "$2"; sleep 1; rm -rf "$3"`

// process is a running server.
type process struct {
	cmd        *exec.Cmd
	stopSignal syscall.Signal
	exited     chan struct{}
	watchdog   *exec.Cmd
	lifeline   io.Closer
}

// startProcess runs cmd in the folder cmd.Dir and returns once it accepts connections.
func startProcess(cmd *exec.Cmd, stopSignal syscall.Signal) (*process, error) {
	return startProcessUntil(readyLine, cmd, stopSignal)
}

// startProcessUntil is startProcess for a server that logs other words, given in lower case, when it is ready.
func startProcessUntil(ready string, cmd *exec.Cmd, stopSignal syscall.Signal) (*process, error) {
	log, err := os.Create(filepath.Join(cmd.Dir, "server.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(cmd.Environ(), "LC_ALL=C") // the log is read in English
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, stopSignal: stopSignal, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // servers end by a signal, so the status says nothing
		close(p.exited)
	}()
	if err = p.startWatchdog(); err == nil {
		err = p.awaitReady(log.Name(), ready)
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	return p, nil
}

func (p *process) startWatchdog() error {
	watchdog := exec.Command("sh", "-c", watchdogScript, "watchdog",
		strconv.Itoa(int(p.stopSignal)), strconv.Itoa(p.cmd.Process.Pid), p.cmd.Dir)
	// In a group of its own, it survives the Ctrl-C that ends the tests.
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return err
	}
	if err := watchdog.Start(); err != nil {
		return err
	}
	p.watchdog, p.lifeline = watchdog, lifeline
	return nil
}

func (p *process) awaitReady(logPath, ready string) error {
	deadline := time.Now().Add(startTimeout)
	for {
		exited := p.hasExited() // before the log is read, so that its last words are there
		content, err := os.ReadFile(logPath)
		log := strings.ToLower(string(content))
		switch {
		case err != nil:
			return err
		case exited && strings.Contains(log, portTakenLine):
			return errPortTaken
		case exited:
			return fmt.Errorf("it exited:\n%s", content)
		case strings.Contains(log, ready):
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("not ready after %s:\n%s", startTimeout, content)
		}
		time.Sleep(pollInterval)
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop ends the server and its watchdog, and may be called again. The errors it drops all mean "already gone".
func (p *process) stop() {
	_ = p.cmd.Process.Signal(p.stopSignal)
	<-p.exited
	if p.watchdog != nil {
		_ = p.watchdog.Process.Kill()
		_ = p.lifeline.Close()
		_ = p.watchdog.Wait()
		p.watchdog = nil
	}
}

// findProgram looks on PATH, then in the folders that match the patterns, the highest version first.
func findProgram(name string, folderPatterns ...string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	for _, pattern := range folderPatterns {
		if paths, _ := filepath.Glob(filepath.Join(pattern, name)); len(paths) > 0 {
			return slices.Max(paths), nil
		}
	}
	return "", fmt.Errorf("these tests need %s, which is not installed: run `make test`", name)
}
