package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

type server struct {
	Version string `json:"version" validate:"required"`
	// Whether anyone may start a tenant.
	SignUpOpen bool `json:"signup_open" validate:"required"`
	// Whether the server sends mail: password resets and e-mail channels need it.
	Mail bool `json:"mail" validate:"required"`
	// Whether people can sign in through an OpenID Connect provider.
	OIDC bool `json:"oidc" validate:"required"`
	// Whether they can with a password.
	Passwords bool `json:"passwords" validate:"required"`
} // @name Server

// @Summary		Say what this server offers
// @ID			getServer
// @Tags		operations
// @Success		200		{object}	server
// @Failure		default	{object}	Problem
// @Router		/v1/server [get]
func (a *api) server(c *gin.Context) error {
	open, err := a.Tenants.SignUpOpen(c.Request.Context())
	return answer(c, http.StatusOK, server{
		Version: a.Version, SignUpOpen: open, Mail: a.Tenants.Mailer != nil, OIDC: a.Tenants.Provider != nil, Passwords: !a.Tenants.PasswordsOff,
	}, err)
}
