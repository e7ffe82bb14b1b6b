package testserver

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience = 20 * time.Second
	// silence is how long a test listens to conclude that no answer comes. A busy machine can only make it pass.
	silence = 50 * time.Millisecond
	// victimVariable turns the test binary into one that starts a server and waits to be killed.
	victimVariable = "TESTSERVER_VICTIM"
)

func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) != "" {
		playVictim()
	}
	Main(m)
}

func playVictim() {
	r, err := startRedis(nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Addr(), r.dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func dial(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// ask sends an inline Redis command, if any, and returns the next line, or "" if none comes in time.
func ask(conn net.Conn, command string, wait time.Duration) string {
	_, _ = io.WriteString(conn, command+"\r\n")
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line)
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

func TestEveryDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), PostgresURL(t))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "CREATE TABLE once (id int)")
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
	}
}

func TestRedisURLIsOneServer(t *testing.T) {
	addr := strings.TrimPrefix(RedisURL(t), "redis://")
	assert.Equal(t, "+PONG", ask(dial(t, addr), "PING", patience))
	assert.Equal(t, "redis://"+addr, RedisURL(t))
}

func TestRedisFreezesDiesAndRestarts(t *testing.T) {
	r := StartRedis(t)
	conn := dial(t, r.Addr())
	r.Freeze()
	assert.Empty(t, ask(conn, "INCR n", silence))
	r.Thaw()
	assert.Equal(t, ":1", ask(conn, "", patience))
	r.Kill()
	assert.False(t, listening(r.Addr()))
	r.Restart()
	assert.Equal(t, ":1", ask(dial(t, r.Addr()), "INCR n", patience))
}

func TestFreeAddrStaysClaimed(t *testing.T) {
	addr := FreeAddr(t)
	runtime.GC()
	_, port, _ := net.SplitHostPort(addr)
	assert.Error(t, claim(port))
	assert.False(t, listening(addr))
}

func TestProxyFaults(t *testing.T) {
	p := StartProxy(t, StartRedis(t).Addr())
	p.DropNextReply()
	assert.Empty(t, ask(dial(t, p.Addr()), "INCR n", patience))
	conn := dial(t, p.Addr())
	assert.Equal(t, ":2", ask(conn, "INCR n", patience), "the request whose reply was dropped has run")

	p.Freeze()
	assert.Empty(t, ask(conn, "INCR n", silence))
	p.Restore()
	assert.Equal(t, ":3", ask(conn, "", patience))

	p.Cut()
	assert.Empty(t, ask(conn, "INCR n", patience))
	assert.Empty(t, ask(dial(t, p.Addr()), "INCR n", patience))
	p.Restore()
	assert.Equal(t, ":4", ask(dial(t, p.Addr()), "INCR n", patience))
}

func TestKilledTestBinaryLeavesNothing(t *testing.T) {
	needsServer(t)
	victim := exec.Command(os.Args[0])
	victim.Env = append(os.Environ(), victimVariable+"=1")
	_, err := victim.StdinPipe()
	require.NoError(t, err)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	addr, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	require.True(t, listening(addr))

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())

	assert.Eventually(t, func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err) && !listening(addr)
	}, patience, pollInterval)
}

func TestMissingProgramSaysWhatToDo(t *testing.T) {
	_, err := findProgram("no-such-server")
	assert.ErrorContains(t, err, "make test")
}
