package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// @Summary		List API keys
// @ID			listKeys
// @Tags		keys
// @Security	Management
// @Param		search	query		string	false	"Part of a name, an owner, an id or a hint"
// @Param		plan	query		string	false	"Only keys on this plan"
// @Param		owner	query		string	false	"Only this owner's keys"
// @Param		revoked	query		bool	false	"List the revoked keys in place of the others"
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[catalog.Key]
// @Failure		default	{object}	Problem
// @Router		/v1/keys [get]
func (a *api) listKeys(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	filter := catalog.KeyFilter{Search: q.text("search"), Plan: q.text("plan"), Owner: q.text("owner"), Revoked: q.flag("revoked")}
	return answerFiltered(c, who, q, filter, a.Catalog.Keys)
}

// @Summary		Make an API key
// @ID			createKey
// @Tags		keys
// @Security	Management
// @Param		key		body		catalog.KeyFields	true	"The key"
// @Success		201		{object}	catalog.IssuedKey
// @Failure		default	{object}	Problem
// @Router		/v1/keys [post]
func (a *api) createKey(c *gin.Context, who *tenant.Principal) error {
	return answerCreated(c, who, a.Catalog.CreateKey)
}

// @Summary		Read an API key
// @ID			getKey
// @Tags		keys
// @Security	Management
// @Param		id		path		string	true	"The key's id"
// @Success		200		{object}	catalog.Key
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id} [get]
func (a *api) getKey(c *gin.Context, who *tenant.Principal) error {
	key, err := a.Catalog.Key(c.Request.Context(), who.TenantID, c.Param("id"))
	return answer(c, http.StatusOK, key, err)
}

// @Summary		Edit an API key
// @ID			updateKey
// @Tags		keys
// @Security	Management
// @Param		id		path		string				true	"The key's id"
// @Param		key		body		catalog.KeyFields	true	"The fields to change"
// @Success		200		{object}	catalog.Key
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id} [patch]
func (a *api) updateKey(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Catalog.UpdateKey)
}

// @Summary		Revoke an API key
// @ID			revokeKey
// @Tags		keys
// @Security	Management
// @Param		id	path	string	true	"The key's id"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id} [delete]
func (a *api) revokeKey(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Catalog.RevokeKey(c.Request.Context(), who.TenantID, c.Param("id")))
}

// @Summary		Give an API key a new secret
// @ID			rotateKey
// @Tags		keys
// @Security	Management
// @Param		id			path		string				true	"The key's id"
// @Param		rotation	body		catalog.Rotation	false	"How long the old secret still works"
// @Success		200			{object}	catalog.IssuedKey
// @Failure		default		{object}	Problem
// @Router		/v1/keys/{id}/rotate [post]
func (a *api) rotateKey(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Catalog.RotateKey)
}
