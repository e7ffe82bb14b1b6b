package httpapi

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage"
)

func (a *api) routeUsage(v1 gin.IRoutes) {
	v1.GET("/usage", a.viewer(a.getUsage))
	v1.GET("/usage/breakdown", a.viewer(a.getUsageBreakdown))
	v1.GET("/usage/export", a.viewer(a.exportUsage))
	v1.GET("/usage/last-use", a.viewer(a.getLastUse))
}

// @Summary		Read usage, in total and over time
// @ID			getUsage
// @Tags		usage
// @Security	Management
// @Param		from	query		string	false	"An RFC 3339 time or a date; default: an hour before to"
// @Param		to		query		string	false	"The first moment to leave out; default: now"
// @Param		key		query		string	false	"Only the checks of the key with this id"
// @Param		owner	query		string	false	"Only the checks of this owner"
// @Param		plan	query		string	false	"Only the checks on this plan"
// @Param		rule	query		string	false	"The figures of the rules with this name"
// @Param		step	query		string	false	"The least time between points, up to 1d"
// @Success		200		{object}	usage.Report
// @Failure		default	{object}	Problem
// @Router		/v1/usage [get]
func (a *api) getUsage(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	wanted := q.usage(a.Now())
	if err := q.done(); err != nil {
		return err
	}
	report, err := a.Usage.Report(c.Request.Context(), who.TenantID, wanted)
	return answer(c, http.StatusOK, report, err)
}

// @Summary		Rank keys, owners, plans or rules by their usage
// @ID			getUsageBreakdown
// @Tags		usage
// @Security	Management
// @Param		by		query		string	false	"What to group by; default key"	Enums(key, owner, plan, rule)
// @Param		sort	query		string	false	"The figure to sort by, highest first; default checks"	Enums(checks, rejected, skipped)
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Param		from	query		string	false	"An RFC 3339 time or a date; default: an hour before to"
// @Param		to		query		string	false	"The first moment to leave out; default: now"
// @Param		key		query		string	false	"Only the checks of the key with this id"
// @Param		owner	query		string	false	"Only the checks of this owner"
// @Param		plan	query		string	false	"Only the checks on this plan"
// @Param		rule	query		string	false	"The figures of the rules with this name"
// @Param		step	query		string	false	"The least time between points, up to 1d"
// @Success		200		{object}	usage.Breakdown
// @Failure		default	{object}	Problem
// @Router		/v1/usage/breakdown [get]
func (a *api) getUsageBreakdown(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	wanted, ranking := q.usage(a.Now()), q.usageRanking(usageDimensions...)
	ranking.Limit = q.number("limit", defaultPageSize, maxPageSize)
	if err := q.done(); err != nil {
		return err
	}
	breakdown, err := a.Usage.Breakdown(c.Request.Context(), who.TenantID, wanted, ranking)
	return answer(c, http.StatusOK, breakdown, err)
}

// @Summary		Export usage as CSV
// @ID			exportUsage
// @Tags		usage
// @Security	Management
// @Produce		text/csv,json
// @Param		by		query		string	false	"What a row is; default time"	Enums(time, key, owner, plan, rule)
// @Param		sort	query		string	false	"The figure to sort by, highest first; default checks"	Enums(checks, rejected, skipped)
// @Param		from	query		string	false	"An RFC 3339 time or a date; default: an hour before to"
// @Param		to		query		string	false	"The first moment to leave out; default: now"
// @Param		key		query		string	false	"Only the checks of the key with this id"
// @Param		owner	query		string	false	"Only the checks of this owner"
// @Param		plan	query		string	false	"Only the checks on this plan"
// @Param		rule	query		string	false	"The figures of the rules with this name"
// @Param		step	query		string	false	"The least time between points, up to 1d"
// @Success		200		{string}	string	"A header, then every row"
// @Failure		default	{object}	Problem
// @Router		/v1/usage/export [get]
func (a *api) exportUsage(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	wanted, ranking := q.usage(a.Now()), q.usageRanking(append([]usage.Dimension{byTime}, usageDimensions...)...)
	return answerCSV(c, q, "usage-by-"+string(ranking.By), func(file io.Writer) error {
		return a.writeUsage(c.Request.Context(), file, who.TenantID, wanted, ranking)
	})
}

func (a *api) writeUsage(ctx context.Context, file io.Writer, tenantID string, wanted usage.Query, ranking usage.Ranking) error {
	if ranking.By == byTime {
		report, err := a.Usage.Report(ctx, tenantID, wanted)
		if err != nil {
			return err
		}
		return report.WriteCSV(file)
	}
	breakdown, err := a.Usage.Breakdown(ctx, tenantID, wanted, ranking)
	if err != nil {
		return err
	}
	return breakdown.WriteCSV(file, ranking.By)
}

// LastUses says when some keys were last used.
type LastUses struct {
	// One for each key asked about, in the same order.
	Items []LastUse `json:"items" validate:"required"`
} // @name LastUses

// LastUse says when a key was last used.
type LastUse struct {
	Key string `json:"key" validate:"required"`
	// The minute of the key's last check. Null if it has made none.
	LastUsedAt *time.Time `json:"last_used_at" validate:"required" format:"date-time" extensions:"x-nullable"`
} // @name LastUse

// @Summary		Read when keys were last used
// @ID			getLastUse
// @Tags		usage
// @Security	Management
// @Param		key		query		[]string	false	"A key's id; repeat it for up to 1,000 keys"	collectionFormat(multi)
// @Success		200		{object}	LastUses
// @Failure		default	{object}	Problem
// @Router		/v1/usage/last-use [get]
func (a *api) getLastUse(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	keyIDs := q.list("key")
	if len(keyIDs) > maxPageSize {
		q.fail("key may be given at most %d times", maxPageSize)
	}
	if err := q.done(); err != nil {
		return err
	}
	used, err := a.Usage.LastUse(c.Request.Context(), who.TenantID, keyIDs)
	uses := LastUses{Items: make([]LastUse, len(keyIDs))}
	for i, id := range keyIDs {
		uses.Items[i].Key = id
		if at, found := used[id]; found {
			uses.Items[i].LastUsedAt = &at
		}
	}
	return answer(c, http.StatusOK, uses, err)
}
