package httpapi

import "github.com/gin-gonic/gin"

func (a *api) routeCatalog(v1 gin.IRoutes) {
	v1.GET("/plans", a.viewer(a.listPlans))
	v1.GET("/plans/:name", a.viewer(inTurn(a.planReads, a.getPlan)))
	v1.PUT("/plans/:name", a.editor(inTurn(a.planSaves.tenants, a.putPlan)))
	v1.DELETE("/plans/:name", a.editor(a.deletePlan))
	v1.GET("/plans/:name/versions", a.viewer(a.listVersions))
	v1.GET("/plans/:name/versions/:version", a.viewer(inTurn(a.planReads, a.getVersion)))
	v1.POST("/plans/:name/rollback", a.editor(inTurn(a.planSaves.tenants, a.rollBack)))
	v1.POST("/plans/:name/preview", a.viewer(a.asSimulation(a.previewPlan)))
	v1.GET("/starter-plans", a.viewer(a.listStarterPlans))
	v1.POST("/import/preview", a.viewer(a.asSimulation(a.previewImport)))
	v1.POST("/simulate", a.viewer(a.asSimulation(a.simulate)))

	v1.GET("/keys", a.viewer(a.listKeys))
	v1.POST("/keys", a.editor(a.createKey))
	v1.POST("/keys/find", a.viewer(a.findKey))
	v1.GET("/keys/:id", a.viewer(a.getKey))
	v1.PATCH("/keys/:id", a.editor(a.updateKey))
	v1.DELETE("/keys/:id", a.editor(a.revokeKey))
	v1.POST("/keys/:id/rotate", a.editor(a.rotateKey))
	v1.POST("/keys/:id/counters/inspect", a.viewer(a.inspectCounters))
	v1.POST("/keys/:id/counters/reset", a.editor(a.resetCounters))

	v1.GET("/owners", a.viewer(a.listOwners))
	v1.GET("/owners/:owner", a.viewer(a.getOwner))
	v1.PUT("/owners/:owner", a.editor(a.putOwner))
	v1.PATCH("/owners/:owner", a.editor(a.patchOwner))
	v1.DELETE("/owners/:owner", a.editor(a.deleteOwner))
}
