package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/heavywork"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// A tenant's management calls beyond the first few wait with their bodies unread. Saves and reads of a plan wait
// again among themselves, so there is room for those queues and for other calls beside them.
const (
	managementCallsAtOnce = 3 * heavywork.ShortQueue
	maxManagementCalls    = 1024
)

// A handler is passed its caller, so none can be routed without saying who may call it.
type (
	keyedHandler   func(*gin.Context, catalog.Caller) error
	managedHandler func(*gin.Context, *tenant.Principal) error
)

func (a *api) public(handle func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handle(c); err != nil {
			a.fail(c, err)
		}
	}
}

func (a *api) keyed(handle keyedHandler) gin.HandlerFunc {
	return a.public(func(c *gin.Context) error {
		caller, err := a.callerOf(c.Request.Context(), bearer(c), c.Request.Header)
		if err != nil {
			return err
		}
		return handle(c, caller)
	})
}

// callerOf can hold the key to one tenant. A caller that passes on its clients' keys needs that,
// or anyone who can sign up here could issue themselves one.
func (a *api) callerOf(ctx context.Context, key string, header http.Header) (catalog.Caller, error) {
	caller, err := a.Keys.AuthenticateWithImports(ctx, header.Get(tenantHeader), key, a.Now())
	if err == nil {
		err = requireTenant(header, caller.TenantID, "API key")
	}
	if err != nil {
		return catalog.Caller{}, err
	}
	return caller, nil
}

// requireTenant holds a credential to the tenant that the request names, if it names one.
func requireTenant(header http.Header, tenantID, credential string) error {
	if _, given := header[tenantHeader]; !given {
		return nil
	}
	named, err := soleValue(header, tenantHeader)
	if err == nil && named != tenantID {
		return fault.New(fault.Unauthenticated, "the %s is not of the tenant that %s names", credential, tenantHeader)
	}
	return err
}

func (a *api) viewer(handle managedHandler) gin.HandlerFunc { return a.managed(tenant.Viewer, handle) }
func (a *api) editor(handle managedHandler) gin.HandlerFunc { return a.managed(tenant.Editor, handle) }
func (a *api) owner(handle managedHandler) gin.HandlerFunc  { return a.managed(tenant.Owner, handle) }

func (a *api) managed(role tenant.Role, handle managedHandler) gin.HandlerFunc {
	return a.public(func(c *gin.Context) error {
		c.Header("Cache-Control", "no-store")
		who, err := a.authorise(c, role)
		if err != nil {
			return err
		}
		return a.managementCalls.Run(c.Request.Context(), who.TenantID, func() error { return a.audited(c, who, handle) })
	})
}

func (a *api) authorise(c *gin.Context, role tenant.Role) (*tenant.Principal, error) {
	credential, err := managementCredential(c)
	if err != nil {
		return nil, err
	}
	who, err := a.Tenants.Authenticate(c.Request.Context(), credential)
	if err != nil {
		return nil, err
	}
	return who, cmp.Or(requireTenant(c.Request.Header, who.TenantID, "sign-in or token"), who.Require(role), validatePath(c), readDryRun(c))
}

func bearer(c *gin.Context) string {
	scheme, credential, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

func clientAddress(c *gin.Context) netip.Addr {
	address, _ := plan.ParseAddress(c.ClientIP())
	return address
}
