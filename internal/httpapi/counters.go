package httpapi

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// @Summary		Read the key's own usage
// @Description	Charges nothing. Give each attr as attr.NAME=value.
// @ID			getQuota
// @Tags		checks
// @Security	APIKey
// @Param		X-Headgate-Tenant	header	string	false	"A tenant's id; the key of any other is a 401"
// @Param		user		query		string	false	"For rules by user"
// @Param		ip			query		string	false	"For rules by address"
// @Param		method		query		string	false	"For rules on a method"
// @Param		endpoint	query		string	false	"For rules on an endpoint"
// @Param		every_rule	query	bool	false	"Also the rules whose match the check does not fit"
// @Success		200			{object}	quota.Standing
// @Failure		default		{object}	Problem
// @Router		/v1/quota [get]
func (a *api) quota(c *gin.Context, caller catalog.Caller) error {
	q := readQuery(c)
	check := quota.Check{
		User: wire.Identifier(q.text("user")), IP: q.text("ip"), Method: q.text("method"), Endpoint: q.text("endpoint"),
		Attrs: wire.Some(q.attrs()), EveryRule: q.flag("every_rule"),
	}
	if err := q.done(); err != nil {
		return err
	}
	c.Header("Cache-Control", "no-store")
	standing, err := a.Quota.Inspect(c.Request.Context(), caller, &check)
	return answer(c, http.StatusOK, standing, err)
}

// @Summary		Read one subject's counters
// @ID			inspectCounters
// @Tags		keys
// @Security	Management
// @Param		id		path		string		true	"The key's id"
// @Param		check	body		quota.Check	false	"A check, which is not charged"
// @Param		every_rule	query	bool	false	"Also the rules whose match the check does not fit"
// @Success		200		{object}	quota.Standing
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id}/counters/inspect [post]
func (a *api) inspectCounters(c *gin.Context, who *tenant.Principal) error {
	caller, check, err := a.readCheckOfKey(c, who)
	if err != nil {
		return err
	}
	standing, err := a.Quota.Inspect(c.Request.Context(), caller, check)
	return answer(c, http.StatusOK, standing, err)
}

// @Summary		Reset one subject's counters
// @Description	If the check has a user, an ip or attrs, counters that everybody shares are spared unless named in rule.
// @ID			resetCounters
// @Tags		keys
// @Security	Management
// @Param		id		path		string		true	"The key's id"
// @Param		rule	query		[]string	false	"Reset these rules and no others"	collectionFormat(multi)
// @Param		check	body		quota.Check	false	"A check, which is not charged"
// @Param		every_rule	query	bool	false	"Also the rules whose match the check does not fit"
// @Param		dry_run	query	bool	false	"List the counters, and reset nothing"
// @Success		200		{object}	quota.CountersReset
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id}/counters/reset [post]
func (a *api) resetCounters(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	only := q.list("rule")
	q.ignore("dry_run", "every_rule")
	if err := q.done(); err != nil {
		return err
	}
	caller, check, err := a.readCheckOfKey(c, who)
	if err != nil {
		return err
	}
	check.DryRun.Value = check.DryRun.Value || isDryRun(c)
	reset, err := a.Quota.Reset(c.Request.Context(), caller, check, only, a.Audit.RecordAround)
	return answer(c, http.StatusOK, reset, err)
}

func (a *api) readCheckOfKey(c *gin.Context, who *tenant.Principal) (catalog.Caller, *quota.Check, error) {
	q := readQuery(c)
	check := &quota.Check{EveryRule: q.flag("every_rule")}
	caller, err := a.Keys.CallerOf(c.Request.Context(), who.TenantID, c.Param("id"))
	if err == nil {
		err = cmp.Or(q.err, checkBody.read(c, check))
	}
	return caller, check, err
}
