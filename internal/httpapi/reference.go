package httpapi

import (
	_ "embed"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/openapi"
)

//go:embed reference.html
var referencePage []byte

// routeReference serves the OpenAPI document, a page for it that loads nothing from elsewhere, and the files' schema.
func (a *api) routeReference(router gin.IRoutes) {
	router.GET("/openapi.json", func(c *gin.Context) { c.Data(http.StatusOK, "application/json", openapi.JSON) })
	router.GET("/schema.json", func(c *gin.Context) { c.Data(http.StatusOK, "application/schema+json", openapi.FileSchema) })
	router.GET("/docs", func(c *gin.Context) { c.Data(http.StatusOK, "text/html; charset=utf-8", referencePage) })
	for _, asset := range []string{"swagger-ui.css", "swagger-ui-bundle.js"} {
		router.StaticFileFS("/docs/"+asset, "swagger-ui/"+asset, http.FS(openapi.Viewer))
	}
}
