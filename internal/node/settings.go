package node

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Settings are the operator's choices. Each is a flag and, as HEADGATE_ and its name, a variable.
type Settings struct {
	Listen      string `default:"127.0.0.1:8080" help:"Address of the API and the UI."`
	DataDir     string `default:"./data" help:"Folder of the embedded database and the saved counters."`
	DatabaseURL string `placeholder:"postgres://…" help:"Keep tenants, plans and keys in PostgreSQL. Default: SQLite in the data folder."`
	TLSSettings
	RedisSettings
	MemorySettings
	Signup         string   `default:"open" help:"open, or closed to admit only the first tenant. Invitations still work when it is closed."`
	TrustedProxies []string `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed when throttling logins."`
	MetricsListen  string   `placeholder:"HOST:PORT" help:"Serve Prometheus metrics at /metrics on this address. Default: off."`
	GRPCListen     string   `placeholder:"HOST:PORT" help:"Serve Envoy's rate-limit service, in gRPC, on this address. Default: off."`
	GatewayWaiters uint     `default:"10000" help:"Most forward-auth requests that sit out a wait at once, on each node. One tenant can take half."`
	SignInSettings
	DecisionLogSettings
	AlertingSettings
	DeliverySettings
	SecretSettings
	KafkaSettings
	CeilingSettings
	OperatorSettings
}

// wrong describes a setting that stops the node.
func wrong(name string, cause error) error { return fmt.Errorf("HEADGATE_%s: %w", name, cause) }

func oneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return wrong(name, fmt.Errorf("must be %s, not %q", strings.Join(choices, " or "), value))
}

func (s *Settings) validate() error {
	return errors.Join(oneOf("SIGNUP", s.Signup, "open", "closed"), s.validateRedis(), s.validateOperator())
}

// networks reads a setting that lists CIDRs or single addresses.
func networks(name string, texts []string) (parsed []netip.Prefix, err error) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, single := netip.ParseAddr(text); single == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, wrong(name, fmt.Errorf("%q is not an address or a CIDR", text))
		}
		parsed = append(parsed, network.Masked())
	}
	return parsed, nil
}
