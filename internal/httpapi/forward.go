package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

var errNoGatewayKey = fault.New(fault.Unauthenticated,
	"send an API key (hgk_…) as %s; Authorization is not read here. An imported key needs %s, and has at most 1,024 bytes", keyHeader, tenantHeader)

// routeGateways serves every method. A proxy may repeat its client's, and no list has them all.
func (a *api) routeGateways(router *gin.Engine) {
	handlers := map[string]gin.HandlerFunc{
		"/v1/forward-auth":       a.public(a.forwardAuth),
		"/v1/forward-auth/nginx": a.public(a.forwardAuthForNginx),
	}
	for path, handle := range handlers {
		router.GET(path, handle)
	}
	router.NoMethod(func(c *gin.Context) {
		if handle, ok := handlers[c.Request.URL.Path]; ok {
			c.Writer.Header().Del("Allow")
			handle(c)
			return
		}
		noMethod(c)
	})
}

// @Summary		Decide a request for a proxy
// @Description	Takes any method, and reads the check from headers; X-Headgate-Attr-NAME gives an attr.
// @Description	It answers as /v1/check does, but leaves out meta, and sits out a wait of up to 55 s itself.
// @ID			forwardAuth
// @Tags		gateways
// @Param		X-Headgate-Key		header		string			true	"An API key"
// @Param		X-Headgate-Tenant	header		string			false	"A tenant's id; the key of any other is a 401"
// @Param		X-Forwarded-Method	header		string			false	"The method"
// @Param		X-Forwarded-Uri		header		string			false	"The endpoint"
// @Param		X-Forwarded-For		header		string			false	"Its last address is the ip"
// @Param		X-Headgate-User		header		string			false	"The user"
// @Param		X-Headgate-Cost		header		integer			false	"The cost; default 1"
// @Param		X-Headgate-Units	header		string			false	"The units, such as input=1200, output=400"
// @Param		X-Headgate-Settles	header		boolean			false	"The ticket will be settled, so breakers may wait for its result"
// @Param		X-Headgate-Reserve	header		boolean			false	"The same, and the check is a reservation"
// @Param		Accept				header		string			false	"With text/html, a visitor whom a waiting room holds back gets a page"
// @Param		X-Headgate-Max-Wait	header		string			false	"How long the proxy can wait: up to 55s; default 10s"
// @Param		X-Headgate-Allow-Origin	header	string			false	"The origin whose pages may read a refusal, or *"
// @Param		X-Headgate-Only		header		string			false	"The X-Headgate- headers that the proxy set, without that prefix; any other is a 400"
// @Param		Prefer				header		string			false	"With return=minimal, an allowed request gets a 204"
// @Success		200					{object}	quota.Decision	"Allowed, and any wait is over"
// @Success		204					"The same, with Prefer: return=minimal"
// @Failure		403					{object}	quota.Decision	"Denied, or the key is disabled"
// @Failure		429					{object}	quota.Decision	"Rejected by a rule"
// @Failure		503					{object}	quota.Decision	"The counter store is down and the plan says deny; or a problem"
// @Header		200,204				{string}	X-Headgate-Owner	"The key's owner"
// @Header		200,204				{string}	X-Headgate-Plan		"The key's plan"
// @Header		200,204				{string}	X-Headgate-Ticket	"For /v1/settle, if the request has a slot, a reservation or a result to report"
// @Header		200,204				{integer}	X-Headgate-Slot-Ttl-Ms	"The time within which to renew the ticket's slots"
// @Header		403,429,503			{string}	X-Headgate-Reason	"The decision's reason, or the end of the problem's type"
// @Header		429,503				{integer}	Retry-After			"Seconds, rounded up"
// @Failure		default				{object}	Problem
// @Router		/v1/forward-auth [get]
func (a *api) forwardAuth(c *gin.Context) error { return a.forward(c, http.StatusTooManyRequests) }

// @Summary		Decide a request for nginx
// @Description	The same as /v1/forward-auth with 403 in place of 429, which auth_request would turn into a 500.
// @ID			forwardAuthForNginx
// @Tags		gateways
// @Param		X-Headgate-Key		header		string			true	"An API key"
// @Param		X-Headgate-Tenant	header		string			false	"A tenant's id; the key of any other is a 401"
// @Param		X-Forwarded-Method	header		string			false	"The method"
// @Param		X-Forwarded-Uri		header		string			false	"The endpoint"
// @Param		X-Forwarded-For		header		string			false	"Its last address is the ip"
// @Param		X-Headgate-User		header		string			false	"The user"
// @Param		X-Headgate-Cost		header		integer			false	"The cost; default 1"
// @Param		X-Headgate-Units	header		string			false	"The units, such as input=1200, output=400"
// @Param		X-Headgate-Settles	header		boolean			false	"The ticket will be settled, so breakers may wait for its result"
// @Param		X-Headgate-Reserve	header		boolean			false	"The same, and the check is a reservation"
// @Param		Accept				header		string			false	"With text/html, a visitor whom a waiting room holds back gets a page"
// @Param		X-Headgate-Max-Wait	header		string			false	"How long the proxy can wait: up to 55s; default 10s"
// @Param		X-Headgate-Allow-Origin	header	string			false	"The origin whose pages may read a refusal, or *"
// @Param		X-Headgate-Only		header		string			false	"The X-Headgate- headers that the proxy set, without that prefix; any other is a 400"
// @Param		Prefer				header		string			false	"With return=minimal, an allowed request gets a 204"
// @Success		200					{object}	quota.Decision	"Allowed, and any wait is over"
// @Success		204					"The same, with Prefer: return=minimal"
// @Failure		403					{object}	quota.Decision	"Rejected by a rule, denied, or the key is disabled"
// @Failure		503					{object}	quota.Decision	"The counter store is down and the plan says deny; or a problem"
// @Header		200,204				{string}	X-Headgate-Owner	"The key's owner"
// @Header		200,204				{string}	X-Headgate-Plan		"The key's plan"
// @Header		200,204				{string}	X-Headgate-Ticket	"For /v1/settle, if the request has a slot, a reservation or a result to report"
// @Header		200,204				{integer}	X-Headgate-Slot-Ttl-Ms	"The time within which to renew the ticket's slots"
// @Header		403,503				{string}	X-Headgate-Reason	"The decision's reason, or the end of the problem's type"
// @Header		403					{string}	X-Headgate-Page		"The waiting page, since nginx passes on no body"
// @Header		403,503				{integer}	Retry-After			"Seconds, rounded up"
// @Failure		default				{object}	Problem
// @Router		/v1/forward-auth/nginx [get]
func (a *api) forwardAuthForNginx(c *gin.Context) error { return a.forward(c, http.StatusForbidden) }

// forward repeats the outcome in headers, since a proxy cannot read a body. c.Header leaves out an empty one.
func (a *api) forward(c *gin.Context, limitedStatus int) error {
	// These are GETs, which a cache on the way would otherwise be free to answer.
	c.Header("Cache-Control", "no-store")
	decision, err := a.decideForwarded(c.Request.Context(), c.Request.Header)
	if err != nil || !decision.Allowed {
		letPageRead(c.Writer.Header(), c.GetHeader(allowOriginHeader))
	}
	if err != nil {
		c.Header("X-Headgate-Reason", problems[fault.KindOf(err)].Type)
		return err
	}
	if decision = withoutMeta(decision); decision.Allowed {
		return a.writeAllowed(c, decision)
	}
	c.Header("X-Headgate-Reason", string(decision.Reason))
	status := statusOfReason[decision.Reason]
	if getsWaitingPage(c.Request.Header, decision) {
		return a.writeWaitingPage(c, limitedStatus, decision)
	}
	if status == http.StatusTooManyRequests {
		status = limitedStatus
	}
	return a.writeDecision(c, status, decision)
}

// withoutMeta is for an answer that a proxy may pass to its end client. It changes a copy: listeners keep the original.
func withoutMeta(decision *quota.Decision) *quota.Decision {
	if len(decision.Meta) == 0 {
		return decision
	}
	public := *decision
	public.Meta = nil
	return &public
}

func (a *api) writeAllowed(c *gin.Context, decision *quota.Decision) error {
	c.Header("X-Headgate-Owner", decision.Owner)
	c.Header("X-Headgate-Plan", decision.Plan)
	c.Header("X-Headgate-Ticket", decision.Ticket)
	if decision.SlotTTLMs > 0 {
		c.Header("X-Headgate-Slot-Ttl-Ms", strconv.FormatInt(decision.SlotTTLMs, 10))
	}
	if prefersNoBody(c.Request.Header) {
		decision.AddHeaders(c.Writer.Header(), a.Now())
		return noContent(c, nil)
	}
	return a.writeDecision(c, http.StatusOK, decision)
}

func (a *api) decideForwarded(ctx context.Context, header http.Header) (*quota.Decision, error) {
	caller, err := a.forwardedCaller(ctx, header)
	if err != nil {
		return nil, err
	}
	maxWait, err := proxyMaxWait(header)
	if err = cmp.Or(err, refuseClientsHeaders(header)); err != nil {
		return nil, err
	}
	check, err := forwardedCheck(header, caller.Plan)
	if err != nil {
		return nil, err
	}
	decision, err := a.checkAndWait(ctx, caller, check, maxWait)
	return decision, nameHeader(err)
}

func (a *api) forwardedCaller(ctx context.Context, header http.Header) (catalog.Caller, error) {
	key, err := soleValue(header, keyHeader)
	if err != nil {
		return catalog.Caller{}, err
	}
	if !secret.APIKey.Fits(key) && !catalog.MayBeImported(header.Get(tenantHeader), key) {
		return catalog.Caller{}, errNoGatewayKey
	}
	return a.callerOf(ctx, key, header)
}

// checkAndWait takes its place before it asks, because an allowed check is charged. One that finds no
// place passes at once or is rejected.
func (a *api) checkAndWait(ctx context.Context, caller catalog.Caller, check *quota.Check, maxWait time.Duration) (*quota.Decision, error) {
	check.MaxWait = wire.Some[wire.Duration](0)
	if caller.Plan.CanWait() && a.waiters.enter(caller.TenantID) {
		defer a.waiters.leave(caller.TenantID)
		a.waiters.watchServer(ctx)
		check.MaxWait.Value = wire.Duration(maxWait)
	}
	decision, err := a.Quota.Check(ctx, caller, check)
	if err != nil || decision.WaitMs == 0 {
		return decision, err
	}
	if err := a.waiters.wait(ctx, time.Duration(decision.WaitMs)*time.Millisecond); err != nil {
		a.freeSlots(context.WithoutCancel(ctx), caller, decision.Ticket)
		return nil, err
	}
	return afterWait(decision), nil
}

// afterWait is the decision as it stands once its wait is over. It is a copy: listeners keep the original.
func afterWait(decision *quota.Decision) *quota.Decision {
	waited := *decision
	waited.WaitMs, waited.Rules = 0, slices.Clone(decision.Rules)
	for i := range waited.Rules {
		waited.Rules[i].ResetMs = max(waited.Rules[i].ResetMs-decision.WaitMs, 0)
	}
	if decision.ResetMs != nil {
		waited.ResetMs = new(max(*decision.ResetMs-decision.WaitMs, 0))
	}
	return &waited
}

func (a *api) freeSlots(ctx context.Context, caller catalog.Caller, ticket string) {
	if ticket != "" {
		// The app never saw the request, so it must not pass for a probe that succeeded.
		unmade := &quota.Settlement{Ticket: ticket, Result: quota.Result{Abandoned: wire.Some(true)}}
		_, _ = a.Quota.Settle(ctx, caller, unmade) // if it fails, the slots end with their ttl
	}
}
