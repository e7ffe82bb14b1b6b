package httpapi

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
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
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200,201	{object}	catalog.IssuedKey
// @Failure		default	{object}	Problem
// @Router		/v1/keys [post]
func (a *api) createKey(c *gin.Context, who *tenant.Principal) error {
	return answerCreated(c, who, func(ctx context.Context, _ string, fields catalog.KeyFields) (catalog.IssuedKey, error) {
		issued, err := a.Catalog.CreateKey(ctx, editOf(c, who), fields)
		if err == nil {
			a.advisor.OnKey(ctx, nil, &issued.Key)
		}
		return issued, err
	})
}

type soughtSecret struct {
	Secret string `json:"secret" validate:"required"`
} // @name SoughtSecret

type foundKey struct {
	// Left out if no key of this tenant has the secret.
	Key *catalog.Key `json:"key,omitzero"`
} // @name FoundKey

// @Summary		Find the key that has a secret
// @Description	A POST, so that the secret is in no URL.
// @ID			findKey
// @Tags		keys
// @Security	Management
// @Param		secret	body		soughtSecret	true	"The secret"
// @Success		200		{object}	foundKey
// @Failure		default	{object}	Problem
// @Router		/v1/keys/find [post]
func (a *api) findKey(c *gin.Context, who *tenant.Principal) error {
	var sought soughtSecret
	if err := smallBody.read(c, &sought); err != nil {
		return err
	}
	key, err := a.Catalog.FindKey(c.Request.Context(), who.TenantID, sought.Secret)
	return answer(c, http.StatusOK, foundKey{key}, err)
}

// @Summary		Read an API key
// @ID			getKey
// @Tags		keys
// @Security	Management
// @Param		id		path		string	true	"The key's id"
// @Success		200		{object}	catalog.Key
// @Header		200		{string}	ETag	"For If-Match"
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
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Param		dry_run	query	bool	false	"Answer with the warnings, and change nothing"
// @Success		200		{object}	catalog.Key
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id} [patch]
func (a *api) updateKey(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, func(ctx context.Context, edit wire.Edit, fields catalog.KeyFields) (catalog.Key, error) {
		before, saved, err := a.Catalog.UpdateKey(ctx, edit, fields)
		if err == nil {
			a.advisor.OnKey(ctx, &before, &saved)
		}
		return saved, err
	})
}

// @Summary		Revoke an API key
// @ID			revokeKey
// @Tags		keys
// @Security	Management
// @Param		id	path	string	true	"The key's id"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/keys/{id} [delete]
func (a *api) revokeKey(c *gin.Context, who *tenant.Principal) error {
	return noContent(c, a.Catalog.RevokeKey(c.Request.Context(), editOf(c, who)))
}

// @Summary		Give an API key a new secret
// @ID			rotateKey
// @Tags		keys
// @Security	Management
// @Param		id			path		string				true	"The key's id"
// @Param		rotation	body		catalog.Rotation	false	"How long the old secret still works"
// @Param		If-Match	header	string	false	"Fail with 412 unless it has this ETag"
// @Success		200			{object}	catalog.IssuedKey
// @Header		200		{string}	ETag	"For If-Match"
// @Failure		default		{object}	Problem
// @Router		/v1/keys/{id}/rotate [post]
func (a *api) rotateKey(c *gin.Context, who *tenant.Principal) error {
	return answerUpdated(c, who, a.Catalog.RotateKey)
}
