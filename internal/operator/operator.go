// Package operator serves the person who runs Headgate for many teams: it lists tenants, sets their terms, and says
// how the deployment is doing. It reads counts and sizes, and never a tenant's keys, plans or end users.
package operator

import (
	"log/slog"
	"time"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage"
)

// actor stands for the operator in audit logs, and in the shares of the database that tenants take turns at.
const actor = "operator"

// Service is what the operator's routes call.
type Service struct {
	DB       *database.DB
	Audit    *audit.Log
	Ceilings *ceiling.Guard
	Tenants  *tenant.Service
	Catalog  *catalog.Store
	Usage    *usage.Store
	Logger   *slog.Logger
	Now      func() time.Time

	Nodes *Nodes
	// Queues are by what the work is called.
	Queues map[string]Queue
	// RedisMode is empty, and CountingNodes nil, if the counters are in this process.
	RedisMode     string
	CountingNodes func() int64
}
