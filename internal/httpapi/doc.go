// Package httpapi serves the REST API. It is the only place where errors become statuses.
//
//	@title			Headgate
//	@version		1
//	@description	Rate limits and quotas as a service. Sign up, write a plan, issue a key, and call /v1/check.
//	@description	Errors are application/problem+json. Durations are strings such as 250ms, 1m30s and 7d.
//	@license.name	Apache-2.0
//	@accept			json
//	@produce		json
//
//	@securityDefinitions.apikey	APIKey
//	@in							header
//	@name						Authorization
//	@description				An API key, from POST /v1/keys.
//
//	@securityDefinitions.apikey	Management
//	@in							header
//	@name						Authorization
//	@description				A token from POST /v1/login, or a management token.
//
//	@securityDefinitions.apikey	Operator
//	@in							header
//	@name						Authorization
//	@description				HEADGATE_OPERATOR_TOKEN. Without that setting, the operator's routes are 404.
package httpapi
