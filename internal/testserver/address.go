package testserver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Ports come from below the range that the kernel gives to outgoing connections, which could otherwise take one
// before its server binds it, or while that server restarts. There is room for a Cluster's bus, 10,000 higher.
const (
	firstPort    = 12000
	portCount    = 10000
	portAttempts = 100
	loopback     = "127.0.0.1"
)

var (
	errPortTaken = errors.New("another process took the port")
	// claims has the socket behind each claimed port, which the garbage collector would otherwise close.
	claims sync.Map
)

// FreeAddr returns a loopback host:port that nothing listens on, and that no other test is given.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := freePort()
	require.NoError(t, err)
	return net.JoinHostPort(loopback, port)
}

func freePort() (string, error) {
	listener, port, err := listenOnFreePort()
	if err != nil {
		return "", err
	}
	return port, listener.Close()
}

func listenOnFreePort() (net.Listener, string, error) {
	err := errPortTaken
	for range portAttempts {
		port := strconv.Itoa(firstPort + rand.IntN(portCount))
		if err = claim(port); err != nil {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return listener, port, nil
		}
	}
	return nil, "", fmt.Errorf("find a free loopback port: %w", err)
}

// claim keeps a port from every other test, of any package, while nothing listens on it: its server may be yet to
// start, or killed, or meant to be absent. It holds the UDP port of the same number until the test binary ends.
func claim(port string) error {
	socket, err := net.ListenPacket("udp", net.JoinHostPort(loopback, port))
	if err == nil {
		claims.Store(port, socket)
	}
	return err
}

// onFreePort calls start again with another port if it lost the first to some other program.
func onFreePort(start func(port string) error) error {
	err := errPortTaken
	for attempt := 0; attempt < portAttempts && errors.Is(err, errPortTaken); attempt++ {
		var port string
		if port, err = freePort(); err == nil {
			err = start(port)
		}
	}
	return err
}
