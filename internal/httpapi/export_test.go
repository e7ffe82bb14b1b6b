package httpapi

var AuditActions = auditActions
