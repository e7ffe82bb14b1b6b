package testserver

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type proxyState int

const (
	forwarding proxyState = iota
	frozen
	cut
)

// Proxy forwards TCP connections to a server, and fails the way a network does when told to.
type Proxy struct {
	target      string
	listener    net.Listener
	delay       atomic.Int64
	dropReply   atomic.Bool
	dropReplyTo atomic.Pointer[[]byte]
	running     sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	state   proxyState
	links   map[*link]struct{}
}

// link is a client's connection and the one made for it to the server.
type link struct {
	client, server net.Conn
	dropReply      atomic.Bool
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

// StartProxy starts a proxy to the host:port target, which stops with the test.
func StartProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, _, err := listenOnFreePort()
	require.NoError(t, err)
	p := &Proxy{target: target, listener: listener, links: map[*link]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	p.running.Go(p.accept)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		p.running.Wait()
	})
	return p
}

// StartProxyFor starts a proxy to the server that a URL names, and returns the URL that goes through it.
func StartProxyFor(t testing.TB, serverURL string) (proxy *Proxy, proxiedURL string) {
	t.Helper()
	address, err := url.Parse(serverURL)
	require.NoError(t, err)
	proxy = StartProxy(t, address.Host)
	address.Host = proxy.Addr()
	return proxy, address.String()
}

// Addr returns the host:port that clients connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// DropNextReply discards the next bytes the server sends on any connection, and closes that connection: the
// request has run, but its sender cannot know.
func (p *Proxy) DropNextReply() { p.dropReply.Store(true) }

// DropReplyTo is DropNextReply for the next request that has these bytes in it.
func (p *Proxy) DropReplyTo(part []byte) { p.dropReplyTo.Store(&part) }

// Delay holds back each reply, as the distance to another region does.
func (p *Proxy) Delay(by time.Duration) { p.delay.Store(int64(by)) }

// Cut closes every connection, and each new one at once, until Restore.
func (p *Proxy) Cut() { p.setState(cut) }

// Freeze keeps connections open and takes new ones, but holds back all their bytes until Restore.
func (p *Proxy) Freeze() { p.setState(frozen) }

// Restore ends a Cut or a Freeze.
func (p *Proxy) Restore() { p.setState(forwarding) }

func (p *Proxy) setState(state proxyState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = state
	if state == cut {
		for l := range p.links {
			l.close()
		}
		clear(p.links)
	}
	p.changed.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() { p.serve(client) })
	}
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server}
	if !p.add(l) {
		l.close()
		return
	}
	p.running.Go(func() { p.pump(l, client, server) })
	p.pump(l, server, client)
}

func (p *Proxy) add(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state != cut {
		p.links[l] = struct{}{}
	}
	return p.state != cut
}

func (p *Proxy) remove(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
	l.close()
}

// pump copies one direction of a link, and ends the whole link when it stops.
func (p *Proxy) pump(l *link, from, to net.Conn) {
	defer p.remove(l)
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if !p.awaitThaw(l) || err != nil {
			return
		}
		if part := p.dropReplyTo.Load(); from == l.client && part != nil && bytes.Contains(buffer[:n], *part) {
			l.dropReply.Store(p.dropReplyTo.CompareAndSwap(part, nil))
		}
		if from == l.server && (l.dropReply.Load() || p.dropReply.CompareAndSwap(true, false)) {
			return
		}
		if from == l.server {
			time.Sleep(time.Duration(p.delay.Load()))
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// awaitThaw waits out a freeze and reports whether the link survived it.
func (p *Proxy) awaitThaw(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.state == frozen {
		p.changed.Wait()
	}
	_, open := p.links[l]
	return open
}
