package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// @Summary		List the owners that have terms
// @ID			listOwners
// @Tags		owners
// @Security	Management
// @Param		search	query		string	false	"Part of the name"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[catalog.Owner]
// @Failure		default	{object}	Problem
// @Router		/v1/owners [get]
func (a *api) listOwners(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	return answerFiltered(c, who, q, q.text("search"), a.Catalog.Owners)
}

// @Summary		Read an owner's terms
// @ID			getOwner
// @Tags		owners
// @Security	Management
// @Param		owner	path		string	true	"The owner"
// @Success		200		{object}	catalog.Owner
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [get]
func (a *api) getOwner(c *gin.Context, who *tenant.Principal) error {
	found, err := a.Catalog.Owner(c.Request.Context(), who.TenantID, c.Param("owner"))
	return answer(c, http.StatusOK, found, err)
}

// @Summary		Set an owner's terms
// @Description	Replaces the billing day and the owner's own limits, and with plan moves all its keys. Usage is kept.
// @ID			putOwner
// @Tags		owners
// @Security	Management
// @Param		owner	path		string			true	"The owner"
// @Param		terms	body		catalog.Owner	true	"The terms"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200,201	{object}	catalog.Owner
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [put]
func (a *api) putOwner(c *gin.Context, who *tenant.Principal) error {
	var body catalog.Owner
	if err := ownerBody.read(c, &body); err != nil {
		return err
	}
	change, err := a.Catalog.PutOwner(c.Request.Context(), editOf(c, who), &body)
	return a.answerOwner(c, who, &change, err)
}

// @Summary		Change part of an owner's terms
// @Description	A JSON merge patch: a field left out stays, and null removes one. Keys move only if it names a plan.
// @ID			patchOwner
// @Tags		owners
// @Security	Management
// @Param		owner	path		string	true	"The owner"
// @Param		patch	body		object	true	"Fields of an Owner"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Param		If-None-Match	header	string	false	"With *, fail with 412 if the owner has terms"
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200,201	{object}	catalog.Owner
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [patch]
func (a *api) patchOwner(c *gin.Context, who *tenant.Principal) error {
	patch := wire.Raw("{}")
	if err := smallBody.read(c, &patch); err != nil {
		return err
	}
	change, err := a.Catalog.PatchOwner(c.Request.Context(), editOf(c, who), patch)
	return a.answerOwner(c, who, &change, err)
}

func (a *api) answerOwner(c *gin.Context, who *tenant.Principal, change *catalog.OwnerChange, err error) error {
	if err == nil {
		a.advisor.OnOwner(c.Request.Context(), who.TenantID, change)
	}
	return answer(c, savedStatus(c, change.Before == nil), change.After, err)
}

// @Summary		Remove an owner's terms
// @Description	Its keys and counters stay.
// @ID			deleteOwner
// @Tags		owners
// @Security	Management
// @Param		owner	path	string	true	"The owner"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [delete]
func (a *api) deleteOwner(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Catalog.DeleteOwner(c.Request.Context(), editOf(c, who)))
}
