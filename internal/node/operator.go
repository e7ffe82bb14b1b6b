package node

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/headgate-quota/headgate/internal/operator"
)

// OperatorSettings are embedded in Settings.
type OperatorSettings struct {
	OperatorToken string `placeholder:"SECRET" help:"Opens the operator's console and routes. At least 32 characters. Default: they are off."`
}

const leastTokenLength = 32

func (s *OperatorSettings) operatorToken() string { return strings.TrimSpace(s.OperatorToken) }

func (s *OperatorSettings) validateOperator() error {
	token := s.operatorToken()
	switch {
	case strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }):
		return wrong("OPERATOR_TOKEN", errors.New("must be one line of ASCII, since it is sent in a header"))
	case token != "" && len(token) < leastTokenLength:
		return wrong("OPERATOR_TOKEN", fmt.Errorf("must have at least %d characters, and has %d; `openssl rand -hex 32` makes one", leastTokenLength, len(token)))
	}
	return nil
}

// openOperator reports this node even if it has no token, since the console may be open on another node only.
func (n *Node) openOperator(context.Context) error {
	s := &n.services
	nodes := operator.Report(n.loopEnv(), operator.Self{Version: s.Version, Counters: s.Counters, Dropped: n.dropped()})
	n.onClose(nodes.Close)
	s.OperatorToken = n.config.operatorToken()
	s.Operator = &operator.Service{
		DB: s.DB, Audit: s.Audit, Ceilings: s.Ceilings, Tenants: s.Tenants, Catalog: s.Catalog, Usage: s.Usage, Logger: s.Logger, Now: s.Now,
		Nodes: nodes, Queues: map[string]operator.Queue{
			"sending notices": s.Delivery.Waiting, "making statements final": s.Billing.Waiting, "rolling up usage": s.Usage.Waiting,
		},
	}
	if n.fallback != nil {
		s.Operator.RedisMode, s.Operator.CountingNodes = n.config.RedisMode, n.fallback.Nodes
	}
	return nil
}
