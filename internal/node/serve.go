package node

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/headgate-quota/headgate/internal/httpapi"
)

const (
	drainTimeout = 20 * time.Second
	// idleTimeout outlasts the usual load balancer's, so that it is never we who close a connection
	// that the other side is about to use.
	idleTimeout = 11 * time.Minute
)

func (n *Node) serveAPI(ctx context.Context) error {
	proxies, err := networks("TRUSTED_PROXIES", n.config.TrustedProxies)
	if err != nil {
		return err
	}
	for _, proxy := range proxies {
		n.services.TrustedProxies = append(n.services.TrustedProxies, proxy.String())
	}
	n.services.GatewayWaiters = n.config.GatewayWaiters
	handler, err := httpapi.New(n.services)
	if err != nil {
		return err
	}
	n.address, err = n.serveWith(ctx, "LISTEN", n.config.Listen, handler, n.tls)
	return err
}

// serve serves plain HTTP, and returns the address that it listens on.
func (n *Node) serve(ctx context.Context, setting, address string, handler http.Handler) (string, error) {
	return n.serveWith(ctx, setting, address, handler, nil)
}

// serveWith serves over TLS unless secure is nil. It does not offer HTTP/2: management calls wait their turn with
// their bodies unread, which would use up the window of a shared connection and stall the checks on it.
func (n *Node) serveWith(ctx context.Context, setting, address string, handler http.Handler, secure *tls.Config) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", wrong(setting, err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: newServerLog(n.config.Logger), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: idleTimeout,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			n.fail(wrong(setting, err))
		}
	}()
	n.onClose(func() error { return n.drain(context.WithoutCancel(ctx), server) })
	return listener.Addr().String(), nil
}

// drain gives the requests under way time to finish, and then hangs up on the rest. That is no failure of the
// node: any client can stall a request.
func (n *Node) drain(ctx context.Context, server *http.Server) error {
	env := n.loopEnv()
	patience := env.Interval(drainTimeout)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		n.config.Logger.Warn("hanging up on requests that did not finish in time", "waited", patience.String())
		err = nil
	}
	return errors.Join(err, server.Close())
}

// LocalURL is how this host reaches a listen address that has no TLS.
func LocalURL(address string) string { return "http://" + localAddress(address) }

func localAddress(address string) string {
	host, port, _ := net.SplitHostPort(address) // a bad address fails where it is listened on or dialled
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}
