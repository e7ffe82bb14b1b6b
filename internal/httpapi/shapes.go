package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Most management routes have one of the shapes below. Each passes on the caller's tenant.

func answerPage[T any](c *gin.Context, who *tenant.Principal,
	fetch func(ctx context.Context, tenantID string, page wire.Page) (wire.List[T], error),
) error {
	page, err := readPage(c)
	if err != nil {
		return err
	}
	list, err := fetch(c.Request.Context(), who.TenantID, page)
	return answer(c, http.StatusOK, list, err)
}

// answerFiltered takes the query that filter was read from.
func answerFiltered[F, T any](c *gin.Context, who *tenant.Principal, q *query, filter F,
	fetch func(ctx context.Context, tenantID string, filter F, page wire.Page) (T, error),
) error {
	page := q.page()
	if err := q.done(); err != nil {
		return err
	}
	list, err := fetch(c.Request.Context(), who.TenantID, filter, page)
	return answer(c, http.StatusOK, list, err)
}

func answerCreated[B, T any](c *gin.Context, who *tenant.Principal,
	create func(ctx context.Context, tenantID string, body B) (T, error),
) error {
	var body B
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	created, err := create(c.Request.Context(), who.TenantID, body)
	return answer(c, savedStatus(c, true), created, err)
}

// answerIssued is answerCreated for an object that records who made it.
func answerIssued[B, T any](c *gin.Context, who *tenant.Principal,
	issue func(ctx context.Context, who *tenant.Principal, body B) (T, error),
) error {
	return answerCreated(c, who, func(ctx context.Context, _ string, body B) (T, error) { return issue(ctx, who, body) })
}

// answerUpdated is for a route with an id in its path.
func answerUpdated[B, T any](c *gin.Context, who *tenant.Principal,
	update func(ctx context.Context, edit wire.Edit, body B) (T, error),
) error {
	var body B
	if err := smallBody.read(c, &body); err != nil {
		return err
	}
	updated, err := update(c.Request.Context(), editOf(c, who), body)
	return answer(c, http.StatusOK, updated, err)
}

// answerCSV sends nothing until the file is whole, so that an error cannot pass for a short file.
func answerCSV(c *gin.Context, q *query, name string, write func(io.Writer) error) error {
	if err := q.done(); err != nil {
		return err
	}
	var file bytes.Buffer
	if err := write(&file); err != nil {
		return err
	}
	c.Header("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	c.Data(http.StatusOK, "text/csv; charset=utf-8", file.Bytes())
	return nil
}
