//go:build clients

package sdk_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const answerTimeout = time.Minute

// driver is a program that works one client: a command on each line of its input, an answer on each of its output.
type driver struct {
	commands io.Writer
	pipe     *os.File
	answers  *bufio.Reader
	// lost is set once an answer is missing, since later ones would be taken for it.
	lost error
}

func startDriver(t *testing.T, command []string) *driver {
	pipe, output, err := os.Pipe()
	require.NoError(t, err)
	defer output.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, t.Output(), time.Second
	commands, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start(), "`make test-clients` builds the drivers")
	t.Cleanup(func() {
		_ = commands.Close()
		defer time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the answers have been judged already
		_ = pipe.Close()
	})
	return &driver{commands: commands, pipe: pipe, answers: bufio.NewReader(pipe)}
}

func (d *driver) ask(t *testing.T, command object) object {
	require.NoError(t, d.lost, "the driver stopped answering")
	_, d.lost = fmt.Fprintln(d.commands, encode(command))
	require.NoError(t, d.lost)
	require.NoError(t, d.pipe.SetReadDeadline(time.Now().Add(answerTimeout)))
	var line []byte
	line, d.lost = d.answers.ReadBytes('\n')
	require.NoError(t, d.lost, "no answer to %s", command["op"])
	answer, ok := parse(line).(object)
	require.True(t, ok, "the driver wrote %s", line)
	return answer
}

func (d *driver) must(t *testing.T, command object) any {
	answer := d.ask(t, command)
	require.Nil(t, answer["error"], command["op"])
	return answer["result"]
}
