package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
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
// @Success		200,201	{object}	catalog.Owner
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [put]
func (a *api) putOwner(c *gin.Context, who *tenant.Principal) error {
	var body catalog.Owner
	if err := ownerBody.read(c, &body); err != nil {
		return err
	}
	saved, created, err := a.Catalog.PutOwner(c.Request.Context(), who.TenantID, c.Param("owner"), &body)
	return answer(c, savedStatus(created), saved, err)
}

// @Summary		Remove an owner's terms
// @Description	Its keys and counters stay.
// @ID			deleteOwner
// @Tags		owners
// @Security	Management
// @Param		owner	path	string	true	"The owner"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/owners/{owner} [delete]
func (a *api) deleteOwner(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Catalog.DeleteOwner(c.Request.Context(), who.TenantID, c.Param("owner")))
}
