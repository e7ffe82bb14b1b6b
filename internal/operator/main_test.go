package operator_test

import (
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	token   = "0123456789abcdef0123456789abcdef"
	tenants = "/v1/operator/tenants"
	anyPlan = `{"rules": [{"name": "r", "limit": 1000, "period": "1h"}]}`
)

var withToken = apitest.Setting(func(s *node.Settings) { s.OperatorToken = token })

func pathOf(team *apitest.Team) string { return tenants + "/" + team.Get("/v1/me").Text("tenant.id") }
