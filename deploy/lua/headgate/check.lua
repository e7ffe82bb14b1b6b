-- Asks Headgate about a request, and says what its answer means.

local http = require("headgate.http")
local units = require("headgate.units")
local warn = require("headgate.warn")

local check = {}

local LIMIT_HEADERS = { "RateLimit", "RateLimit-Policy", "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset" }
local REFUSAL_HEADERS = {
  "Content-Type", "Cache-Control", "Retry-After", "X-Headgate-Reason",
  "Access-Control-Allow-Origin", "Access-Control-Allow-Credentials", "Access-Control-Expose-Headers", unpack(LIMIT_HEADERS),
}

-- With these Headgate says that it could not decide. Any other reason is a decision, which fail_open never overrules:
-- handoff_failed and store_unavailable are 503s too.
local UNDECIDED = { internal = true, unavailable = true, overloaded = true, ["tenant-ceiling"] = true }

local function pick(answer, names)
  local headers = {}
  for _, name in ipairs(names) do
    headers[name] = answer.headers[name:lower()]
  end
  return headers
end

local function own_refusal(status, reason)
  local headers = { ["Content-Type"] = "application/json", ["Cache-Control"] = "no-store" }
  headers["Retry-After"], headers["WWW-Authenticate"] = status == 503 and "1" or nil, status == 401 and "Bearer" or nil
  return { status = status, headers = headers, body = '{"reason": "' .. reason .. '"}\n' }
end

-- Returns nil if a fact cannot go in a header. With a line break, it could add headers of its own.
local function headers_of(config, key, request, facts)
  local estimate = facts.units or config.units
  local headers = {
    ["X-Headgate-Key"] = key, ["X-Headgate-Tenant"] = config.tenant, ["X-Headgate-User"] = facts.user, ["X-Headgate-Cost"] = facts.cost,
    ["X-Headgate-Settles"] = "true", ["X-Headgate-Reserve"] = estimate and "true",
    ["X-Headgate-Units"] = estimate and assert(units.to_header(estimate), units.RULE),
    ["X-Headgate-Max-Wait"] = config.max_wait_ms .. "ms", ["X-Headgate-Allow-Origin"] = config.allow_origin,
    ["X-Forwarded-Method"] = request.method, ["X-Forwarded-Uri"] = request.uri, ["X-Forwarded-For"] = request.address,
    Accept = request.accept and request.accept:lower():find("text/html", 1, true) and "text/html", Prefer = "return=minimal",
  }
  for name, value in pairs(facts.attrs or {}) do
    assert(name:find("^[%w_.-]+$"), "headgate: an attr's name may have only letters, digits and _.-")
    headers["X-Headgate-Attr-" .. name] = tostring(value)
  end
  local size = 0
  for _, value in pairs(headers) do
    size = size + #tostring(value)
    -- Headgate would hang up on much more, which must not pass for an outage.
    if tostring(value):find("%c") or size > 48 * 1024 then
      return nil
    end
  end
  return headers
end

local function is_undecided(answer)
  local reason = answer.headers["x-headgate-reason"] or answer.body:match('"reason"%s*:%s*"([%w_]+)"')
  return answer.status >= 500 and (not reason or UNDECIDED[reason])
end

local function refusal_of(config, answer)
  if answer.status == 401 and not config.key then
    return own_refusal(401, "unauthenticated")
  elseif answer.status == 400 or answer.status == 431 then
    warn("a check was not valid", answer.body:sub(1, 300))
    return own_refusal(400, "invalid")
  elseif answer.status == 403 or answer.status == 429 or answer.status == 503 then
    return { status = answer.status, headers = pick(answer, REFUSAL_HEADERS), body = answer.body }
  end
  warn("the key or the url is wrong", "a check got the status " .. answer.status)
  return own_refusal(500, "internal")
end

local function permission_of(answer)
  return {
    to_client = pick(answer, LIMIT_HEADERS), to_app = pick(answer, { "X-Headgate-Owner", "X-Headgate-Plan", "X-Headgate-Ticket" }),
    ticket = (answer.headers["x-headgate-ticket"] or ""):match("^[%w_-]+$"),
    slot_ttl_ms = tonumber(answer.headers["x-headgate-slot-ttl-ms"]),
  }
end

-- Returns a permission, or nil and a refusal with the status, headers and body for the client.
function check.ask(config, key, request, facts)
  if not key then
    return nil, own_refusal(401, "unauthenticated")
  end
  local headers = headers_of(config, key, request, facts)
  if not headers then
    return nil, own_refusal(400, "invalid")
  end
  local answer, err = http.post(config.server, "/v1/forward-auth", headers, "", config.timeout_ms + config.max_wait_ms)
  if not answer or is_undecided(answer) then
    warn("a check got no decision", err or answer.status)
    if config.fail_open then
      return { to_client = {}, to_app = {} }
    end
    return nil, own_refusal(503, "unavailable")
  elseif answer.status == 204 then
    return permission_of(answer)
  end
  return nil, refusal_of(config, answer)
end

return check
