package httpapi

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/applynote"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/tenant"
	_ "github.com/headgate-quota/headgate/internal/wire" // for swag
)

// notesBody has room for the note on a plan with as many blocks and overrides as it may have.
var notesBody = bodyKind{2 << 20, "notes must be at most 2 MiB", false, applynote.Decode}

func (a *api) routeApplyNotes(v1 gin.IRoutes) {
	v1.GET("/apply-notes", a.viewer(a.listApplyNotes))
	v1.POST("/apply-notes", a.editor(inTurn(a.planSaves.tenants, a.saveApplyNotes)))
}

func notesTable(q *query) (applynote.Table, error) {
	switch cmp.Or(q.text("kind"), "plan") {
	case "plan":
		return applynote.Plans, q.done()
	case "owner":
		return applynote.Owners, q.done()
	}
	return applynote.Table{}, fault.New(fault.Invalid, "kind must be plan or owner")
}

// @Summary		List the notes of headgate apply
// @Description	By them it tells the blocks and overrides that came from files from those that someone added since.
// @ID			listApplyNotes
// @Tags		plans
// @Security	Management
// @Param		kind	query		string	false	"Default plan"	Enums(plan, owner)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Param		limit	query		int		false	"Up to 1,000; default 100"
// @Success		200		{object}	wire.List[applynote.Note]
// @Failure		default	{object}	Problem
// @Router		/v1/apply-notes [get]
func (a *api) listApplyNotes(c *gin.Context, who *tenant.Principal) error {
	q := readQuery(c)
	page := q.page()
	table, err := notesTable(q)
	if err != nil {
		return err
	}
	list, err := table.List(c.Request.Context(), a.DB, who.TenantID, page)
	return answer(c, http.StatusOK, list, err)
}

// @Summary		Save notes of headgate apply
// @Description	A note is passed over if its plan or owner does not exist, or if its digests are more than twice as long as that object's JSON.
// @ID			saveApplyNotes
// @Tags		plans
// @Security	Management
// @Param		kind	query	string			false	"Default plan"	Enums(plan, owner)
// @Param		notes	body	applynote.Batch	true	"The notes"
// @Success		204
// @Failure		default	{object}	Problem
// @Router		/v1/apply-notes [post]
func (a *api) saveApplyNotes(c *gin.Context, who *tenant.Principal) error {
	table, err := notesTable(readQuery(c))
	if err != nil {
		return err
	}
	var batch applynote.Batch
	if err := notesBody.read(c, &batch); err != nil {
		return err
	}
	return noContent(c, table.Save(c.Request.Context(), a.DB, who.TenantID, batch.Notes))
}
