package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/planimport"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// importBody leaves room for the escapes in a text of 1 MiB.
var importBody = bodyKind{3 << 20, "text must be at most 1 MiB; `headgate plan import` takes larger files", false, wire.Decode}

// @Summary		Make a plan from another limiter's settings
// @Description	Stores nothing: send the answer's plan to PUT /v1/plans/{name}. Includes and environment variables are not read.
// @ID			previewImport
// @Tags		plans
// @Security	Management
// @Param		file	body		planimport.Request	true	"A file and its format"
// @Success		200		{object}	planimport.Result
// @Failure		default	{object}	Problem
// @Router		/v1/import/preview [post]
func (a *api) previewImport(c *gin.Context, _ *tenant.Principal) error {
	var request planimport.Request
	var imported *planimport.Result
	err := a.simulations.decodeAndRun(c, &importBody, &request, func() error {
		// Like a preview of a plan, an import keeps its core to the end.
		return a.previewing.Run(c.Request.Context(), func() (err error) {
			imported, err = planimport.Text(request)
			return err
		})
	})
	return answer(c, http.StatusOK, imported, err)
}
