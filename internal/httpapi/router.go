package httpapi

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/advice"
	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/billing"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/heavywork"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/bans"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/usage/preview"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Services is what the routes are served from.
type Services struct {
	DB          *database.DB
	Audit       *audit.Log
	Ceilings    *ceiling.Guard
	Counters    limiter.Store
	Tenants     *tenant.Service
	Catalog     *catalog.Store
	Keys        *catalog.Cache
	Quota       *quota.Service
	Usage       *usage.Store
	DecisionLog *decisionlog.Store
	Previews    *preview.Store
	Delivery    *delivery.Service
	Alerts      *alerting.Service
	Bans        *bans.Register
	Billing     *billing.Service
	Logger      *slog.Logger
	Now         func() time.Time
	Version     string
	// TrustedProxies are the CIDRs whose X-Forwarded-For is believed when throttling logins.
	TrustedProxies []string
	// GatewayWaiters is how many forwarded requests may sit out a wait at once.
	GatewayWaiters uint
}

type api struct {
	Services
	advisor                             *advice.Advisor
	planSaves, simulations              *wholePlans
	managementCalls, planReads, exports *heavywork.Turns
	// simulating is taken for each stretch of a simulation's work on a core. A preview keeps its core to the end, so
	// previews queue apart.
	simulating, previewing *heavywork.Queue
	waiters                *waiters
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the handler of every route.
func New(services Services) (*gin.Engine, error) {
	a := &api{
		Services: services, waiters: newWaiters(services.GatewayWaiters),
		advisor:         &advice.Advisor{Catalog: services.Catalog, Usage: services.Usage, Alerts: services.Alerts, Now: services.Now},
		simulating:      heavywork.NewQueue("simulations are running"),
		previewing:      heavywork.NewQueue("previews are running"),
		planSaves:       newWholePlans(2, "saves of a plan"),
		simulations:     newWholePlans(3, "simulations"),
		planReads:       heavywork.NewTurns(1, heavywork.ShortQueue, "reads of a plan"),
		exports:         heavywork.NewTurns(1, heavywork.ShortQueue, "exports of statements"),
		managementCalls: heavywork.NewTurns(managementCallsAtOnce, maxManagementCalls, "management calls"),
	}
	router := gin.New()
	// An owner's name may hold an escaped slash.
	router.UseEscapedPath, router.HandleMethodNotAllowed = true, true
	router.Use(gin.CustomRecoveryWithWriter(nil, a.recovered))
	router.NoRoute(a.public(serveUI))
	a.routeGateways(router)
	for _, route := range []func(gin.IRoutes){
		a.routeChecks, a.routeAccounts, a.routeTeam, a.routeCatalog, a.routeUsage, a.routeDecisions, a.routeChannels, a.routeAlerts,
		a.routeBilling, a.routeBans,
	} {
		route(router.Group("/v1"))
	}
	router.GET("/healthz", a.public(a.live))
	router.GET("/readyz", a.public(a.ready))
	a.routeReference(router)
	return router, router.SetTrustedProxies(services.TrustedProxies)
}

func (a *api) routeChecks(v1 gin.IRoutes) {
	v1.POST("/check", a.keyed(a.check))
	v1.POST("/check/batch", a.keyed(a.checkBatch))
	v1.POST("/record", a.keyed(a.record))
	v1.POST("/leave", a.keyed(a.leave))
	v1.POST("/settle", a.keyed(a.settle))
	v1.POST("/renew", a.keyed(a.renew))
	v1.POST("/rejections", a.keyed(a.reportRejections))
	v1.POST("/leases", a.keyed(a.lease))
	v1.GET("/quota", a.keyed(a.quota))
	v1.POST("/load", a.keyed(a.reportLoad))
}

func noRoute(c *gin.Context) error {
	return fault.New(fault.NotFound, "there is no route %s; see /docs", wire.Excerpt(c.Request.URL.EscapedPath()))
}

func noMethod(c *gin.Context) {
	writeProblem(c, Problem{
		Type: problemType + "method-not-allowed", Title: "Method not allowed", Status: http.StatusMethodNotAllowed,
		Detail: "this route takes " + c.Writer.Header().Get("Allow"),
	})
}
