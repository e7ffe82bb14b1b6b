//go:build clients

package sdk_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// fault is what the proxy does to each request. The zero value forwards it.
type fault struct {
	Cut, Freeze bool
	DelayMs     int `json:"delay_ms"`
	// Status and Body are answered in the server's place.
	Status int
	Body   any
}

type sentRequest struct {
	path string
	body any
}

// proxy stands between a client and the server. It speaks HTTP, so that it can list the requests and answer them.
type proxy struct {
	url    string
	server *httputil.ReverseProxy

	mu       sync.Mutex
	fault    fault
	requests []sentRequest
	onCheck  func()
}

func startProxy(t *testing.T, server string) *proxy {
	target, err := url.Parse(server)
	require.NoError(t, err)
	p := &proxy{server: httputil.NewSingleHostReverseProxy(target)}
	p.server.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	listening := httptest.NewServer(p)
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
	})
	p.url = listening.URL
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the server refuses one that is cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.mu.Lock()
	p.requests = append(p.requests, sentRequest{r.URL.Path, parse(body)})
	fault := p.fault
	if p.onCheck != nil && strings.HasPrefix(r.URL.Path, "/v1/check") {
		p.onCheck()
		p.onCheck = nil
	}
	p.mu.Unlock()
	time.Sleep(time.Duration(fault.DelayMs) * time.Millisecond)
	switch {
	case fault.Cut:
		panic(http.ErrAbortHandler)
	case fault.Freeze:
		<-r.Context().Done()
	case fault.Status != 0:
		w.Header().Set("Content-Type", contentType(fault.Body))
		w.WriteHeader(fault.Status)
		_, _ = io.WriteString(w, encode(fault.Body))
	default:
		p.server.ServeHTTP(w, r)
	}
}

func contentType(body any) string {
	if fields, _ := body.(object); fields["type"] != nil {
		return "application/problem+json"
	}
	return "application/json"
}

func (p *proxy) set(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

func (p *proxy) onNextCheck(notify func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onCheck = notify
}

// sent gives the count of the requests whose path begins so, and the body of the last.
func (p *proxy) sent(prefix string) object {
	p.mu.Lock()
	defer p.mu.Unlock()
	count, last := 0.0, any(nil)
	for _, request := range p.requests {
		if strings.HasPrefix(request.path, prefix) {
			count, last = count+1, request.body
		}
	}
	return object{"count": count, "last": last}
}
