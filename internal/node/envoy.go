package node

import (
	"context"
	"net"

	"github.com/headgate-quota/headgate/internal/envoy"
)

func (n *Node) serveEnvoy(ctx context.Context) error {
	if n.config.GRPCListen == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", n.config.GRPCListen)
	if err != nil {
		return wrong("GRPC_LISTEN", err)
	}
	s := &n.services
	server := envoy.NewServer(envoy.Services{Keys: s.Keys, Quota: s.Quota, Logger: s.Logger, Now: s.Now, TLS: n.tls})
	go func() {
		if err := server.Serve(listener); err != nil {
			n.fail(wrong("GRPC_LISTEN", err))
		}
	}()
	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		server.Shutdown(ctx)
		return nil
	})
	n.grpcAddress = listener.Addr().String()
	return nil
}

// GRPCAddress is where Envoy can call, if anywhere.
func (n *Node) GRPCAddress() string { return n.grpcAddress }
