package httpapi

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/wire"
)

const defaultSubjects = 10

func (a *api) routeDecisions(v1 gin.IRoutes) {
	v1.GET("/usage/subjects", a.viewer(a.listRejectedSubjects))
	v1.GET("/decisions", a.viewer(a.listDecisions))
}

// @Summary		List the most rejected subjects
// @Description	For each rule and each deny list, over all nodes. Counts cover whole minutes, and whole hours once they are two to three hours old.
// @ID			listRejectedSubjects
// @Tags		usage
// @Security	Management
// @Param		from	query		string	false	"An RFC 3339 time or a date; default an hour before to"
// @Param		to		query		string	false	"An RFC 3339 time or a date; default now"
// @Param		key		query		string	false	"Only this key, by id"
// @Param		owner	query		string	false	"Only this owner"
// @Param		plan	query		string	false	"Only this plan"
// @Param		rule	query		string	false	"Only this rule"
// @Param		limit	query		int		false	"Subjects for each rule, up to 50; default 10"
// @Success		200		{object}	decisionlog.Subjects
// @Failure		default	{object}	Problem
// @Router		/v1/usage/subjects [get]
func (a *api) listRejectedSubjects(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	from, to := q.span(a.Now())
	filter, limit := q.usageFilter(), q.number("limit", defaultSubjects, decisionlog.MaxSubjects)
	if err := q.done(); err != nil {
		return err
	}
	subjects, err := a.DecisionLog.SubjectsByRule(c.Request.Context(), who.TenantID, filter, from, to, limit)
	return answer(c, http.StatusOK, subjects, err)
}

// @Summary		List recent decisions
// @Description	The newest first, over all nodes. Under load the log is a sample, and the answer says so.
// @ID			listDecisions
// @Tags		usage
// @Security	Management
// @Param		from		query		string	false	"An RFC 3339 time or a date; default an hour before to"
// @Param		to			query		string	false	"An RFC 3339 time or a date; default now"
// @Param		result		query		string	false	"Only this result"	Enums(allowed, rejected, would_be_rejected)
// @Param		reason		query		string	false	"Only rejections for this reason"	Enums(rate_limited, cost_exceeds_limit, denied, store_unavailable, disabled, banned, circuit_open, queued, queue_full, handoff_failed)
// @Param		key			query		string	false	"Only this key, by id"
// @Param		owner		query		string	false	"Only this owner"
// @Param		plan		query		string	false	"Only this plan"
// @Param		rule		query		string	false	"Only entries that name this rule"
// @Param		user		query		string	false	"Only this user"
// @Param		ip			query		string	false	"Only this address, in any spelling"
// @Param		endpoint	query		string	false	"Only this endpoint, in any spelling"
// @Param		cursor		query		string	false	"The next_cursor of the page before"
// @Param		limit		query		int		false	"Up to 1,000; default 100"
// @Success		200			{object}	decisionlog.Log
// @Failure		default		{object}	Problem
// @Router		/v1/decisions [get]
func (a *api) listDecisions(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	filter := decisionlog.LogFilter{
		Filter: q.usageFilter(),
		Result: decisionlog.Result(q.keyword("result", string(decisionlog.Allowed), string(decisionlog.Rejected), string(decisionlog.WouldBeRejected))),
		Reason: quota.Reason(q.keyword("reason", reasonWords()...)),
		User:   q.text("user"), IP: q.address("ip"), Endpoint: plan.ParseEndpoint(q.text("endpoint")),
	}
	filter.From, filter.To = q.span(a.Now())
	return answerFiltered(c, who, q, filter, a.DecisionLog.Decisions)
}

func reasonWords() (words []string) {
	for _, reason := range quota.Reasons {
		words = append(words, string(reason))
	}
	return words
}

// keyword reads one of some words, in any case and with - for _.
func (q *query) keyword(name string, words ...string) string {
	text := q.text(name)
	word := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "-", "_")
	if word != "" && !slices.Contains(words, word) {
		q.fail("%s must be one of %s, not %q", name, strings.Join(words, ", "), wire.Excerpt(text))
	}
	return word
}

func (q *query) address(name string) netip.Addr {
	text := q.text(name)
	address, ok := plan.ParseAddress(text)
	if text != "" && !ok {
		q.fail("%s must be one IPv4 or IPv6 address, not %q", name, wire.Excerpt(text))
	}
	return address
}
