package gatewaytest_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// visitor is an end client, which connects from 127.0.0.host, or else to a unix socket.
type visitor struct {
	t      *testing.T
	url    string
	host   byte
	socket string
	// password is the right one if it is empty.
	user, password string
	header         http.Header
}

type answer struct {
	status int
	header http.Header
	body   string
	app    received
}

// sending adds headers, as names and values in turn.
func (v visitor) sending(pairs ...string) visitor {
	header := http.Header{}
	maps.Copy(header, v.header)
	for pair := range slices.Chunk(pairs, 2) {
		header.Set(pair[0], pair[1])
	}
	v.header = header
	return v
}

func (v visitor) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, max(v.host, 1))}}
	if v.socket != "" {
		dialer, network, address = &net.Dialer{}, "unix", v.socket
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(time.Minute))
}

// send returns as soon as the answer's headers have come.
func (v visitor) send(method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, v.header)
	if v.user != "" {
		request.SetBasicAuth(v.user, cmp.Or(v.password, password))
	}
	transport := &http.Transport{DialContext: v.dial}
	v.t.Cleanup(transport.CloseIdleConnections)
	return transport.RoundTrip(request)
}

func (v visitor) get(path string) answer { return v.do(http.MethodGet, path, "") }

func (v visitor) do(method, path, body string) answer {
	response, err := v.send(method, path, body)
	require.NoError(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	got := answer{status: response.StatusCode, header: response.Header, body: string(text)}
	if got.status == http.StatusOK {
		require.NoError(v.t, json.Unmarshal(text, &got.app), "not the app's answer: %s", text)
	}
	return got
}

func (v visitor) statuses(times int, path string) (seen []int) {
	for range times {
		seen = append(seen, v.get(path).status)
	}
	return seen
}
