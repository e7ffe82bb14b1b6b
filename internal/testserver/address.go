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
	// issuedPorts keeps a port that is promised but not bound yet from being promised again.
	issuedPorts sync.Map
)

// FreeAddr returns a loopback host:port that nothing listens on.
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
		if _, issued := issuedPorts.LoadOrStore(port, true); issued {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return listener, port, nil
		}
	}
	return nil, "", fmt.Errorf("find a free loopback port: %w", err)
}

// onFreePort calls start again with another port if it lost the first, say to another package's tests.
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
