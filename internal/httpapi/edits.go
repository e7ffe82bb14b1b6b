package httpapi

import (
	"cmp"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// takesDryRun has the management routes that can be tried. Any other refuses dry_run, and so never acts in its spite.
var takesDryRun = map[string]bool{
	"PUT /v1/plans/:name": true, "POST /v1/keys": true, "PATCH /v1/keys/:id": true, "POST /v1/keys/:id/counters/reset": true,
	"PUT /v1/owners/:owner": true, "PATCH /v1/owners/:owner": true, "DELETE /v1/members/:id": true,
}

// dryRunKey is set in the context of a request that changes nothing.
type dryRunKey struct{}

func routeOf(c *gin.Context) string { return c.Request.Method + " " + c.FullPath() }

func readDryRun(c *gin.Context) error {
	text, given := c.GetQuery("dry_run")
	dryRun, err := strconv.ParseBool(cmp.Or(text, "true"))
	switch {
	case !given:
	case err != nil:
		return fault.New(fault.Invalid, "dry_run must be true or false")
	case dryRun && !takesDryRun[routeOf(c)]:
		return fault.New(fault.Invalid, "this route does not take dry_run, and nothing was changed")
	default:
		c.Set(dryRunKey{}, dryRun)
	}
	return nil
}

func isDryRun(c *gin.Context) bool { return c.GetBool(dryRunKey{}) }

// editOf is about the object that the path names, if it names one.
func editOf(c *gin.Context, who *tenant.Principal) wire.Edit {
	header := c.Request.Header
	edit := wire.Edit{
		TenantID: who.TenantID, DryRun: isDryRun(c),
		Precondition: wire.Precondition{IfMatch: header.Values("If-Match"), IfNoneMatch: header.Values("If-None-Match")},
	}
	if len(c.Params) > 0 {
		edit.ID = c.Params[0].Value
	}
	return edit
}

func setETag(c *gin.Context, body any) {
	if tagged, ok := body.(interface{ ETag() string }); ok && !isDryRun(c) {
		c.Header("ETag", `"`+tagged.ETag()+`"`)
	}
}
