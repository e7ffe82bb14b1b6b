package node_test

import (
	"bufio"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestWildcardAddressIsReachedOnLoopback(t *testing.T) {
	for address, url := range map[string]string{
		":80": "http://127.0.0.1:80", "0.0.0.0:80": "http://127.0.0.1:80", "[::]:80": "http://127.0.0.1:80",
		"[::1]:80": "http://[::1]:80", "limits.example:80": "http://limits.example:80",
	} {
		assert.Equal(t, url, node.LocalURL(address), address)
	}
}

func TestAStalledBodyDoesNotFailTheStop(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, func(_ testing.TB, config *node.Config) { config.Speedup = 40 })
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", api.Node.Address())
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprint(conn, "POST /v1/login HTTP/1.1\r\nHost: headgate\r\nContent-Length: 100\r\nExpect: 100-continue\r\n\r\n")
	require.NoError(t, err)
	status, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, status, "100 Continue", "the handler is waiting for the body")

	assert.NoError(t, api.Node.Close())
	assert.Contains(t, api.Log.String(), "hanging up on requests")
}
