package plan

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/wire"
)

var (
	start       = time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	testContext = Context{Owner: limiter.NewOwner("tenant", "owner"), Now: start}
)

// TestMain makes every run try the same cases. To search further: -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func compileText(text string) (*Plan, error) {
	var spec Spec
	if err := Decode([]byte(text), &spec); err != nil {
		return nil, err
	}
	return CompileNew(spec)
}

func planOf(t *testing.T, text string) *Plan {
	t.Helper()
	p, err := compileText(text)
	require.NoError(t, err, text)
	return p
}

// oneRule is the text of a plan whose only rule is named r and has these fields.
func oneRule(fields string) string { return `{"rules": [{"name": "r", ` + fields + `}]}` }

// bucketWith is oneRule for a bucket of 10 a second.
func bucketWith(fields string) string { return oneRule(`"limit": 10, "period": "1s", ` + fields) }

type attrs = map[string]wire.Text

// check is a subject as a caller spells it.
type check struct {
	user, ip, method, endpoint string
	attrs                      attrs
}

func (c check) request() *Request {
	address, _ := ParseAddress(c.ip)
	request := &Request{Cost: 1, Subject: Subject{
		User: c.user, IP: address, Method: ParseMethod(c.method), Endpoint: ParseEndpoint(c.endpoint), Attrs: c.attrs,
	}}
	request.ShortenLongValues()
	return request
}

func (c check) denied(p *Plan) bool { return p.Denies(&c.request().Subject, start) }

func (c check) exempt(p *Plan) bool { return p.Exempts(&c.request().Subject, start) }

func (c check) applies(p *Plan) bool { return len(p.Select(c.request(), testContext).Claims) > 0 }

func (c check) claim(t *testing.T, p *Plan) limiter.Claim {
	t.Helper()
	return onlyClaim(t, p.Select(c.request(), testContext))
}

func onlyClaim(t *testing.T, selection Selection) limiter.Claim {
	t.Helper()
	require.Len(t, selection.Claims, 1)
	return selection.Claims[0]
}

func decoded[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	require.NoError(t, wire.Decode([]byte(text), &value))
	return &value
}
