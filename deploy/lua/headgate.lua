-- Headgate for nginx and OpenResty: checks a request in the access phase, and settles it after the response.
-- See deploy/nginx-lua.conf and docs/guides/gateways.md.

local calls = require("headgate.calls")
local settings = require("headgate.settings")

local headgate = {}

local config

-- An internal redirect gives a request a new ngx.ctx, so its call is found by a number in $headgate_call. The first
-- ngx.ctx lives as long as the request does, and is what keeps the call in this table.
local by_number, last_number = setmetatable({}, { __mode = "v" }), 0

local function current_call()
  return not ngx.is_subrequest and by_number[tonumber(ngx.var.headgate_call)] or nil
end

local function remember(call)
  last_number = last_number + 1
  by_number[last_number], ngx.ctx.headgate, ngx.var.headgate_call = call, call, last_number
end

local function set_response_headers(headers)
  for name, value in pairs(headers) do
    ngx.header[name] = value
  end
end

local function refuse(refusal)
  ngx.status = refusal.status
  set_response_headers(refusal.headers)
  ngx.header["Content-Length"] = #refusal.body
  ngx.print(refusal.body)
  return ngx.exit(ngx.HTTP_OK) -- ends the request; the status has been sent
end

local function prepare_for_app(call)
  for name in pairs(ngx.req.get_headers(0)) do
    if calls.keeps_from_app(config, name) then
      ngx.req.clear_header(name)
    end
  end
  for name, value in pairs(call.to_app) do
    ngx.req.set_header(name, value)
  end
end

-- For init_by_lua, where a mistake keeps nginx from starting.
function headgate.configure(options)
  config = settings.parse(options)
end

-- For access_by_lua. The facts are optional: user, cost, attrs and units.
function headgate.access(facts)
  assert(config, "headgate: call configure in init_by_lua_block")
  assert(ngx.var.headgate_call, "headgate: the server block needs the line: set $headgate_call $headgate_call;")
  if current_call() then
    return
  end
  local call, refusal = calls.check(config, {
    method = ngx.req.get_method(), uri = ngx.var.request_uri, address = ngx.var.remote_addr,
    accept = ngx.var.http_accept, authorization = ngx.var.http_authorization,
  }, facts or {})
  if refusal then
    return refuse(refusal)
  end
  remember(call)
  prepare_for_app(call)
end

-- For header_filter_by_lua.
function headgate.header_filter()
  local call, units = current_call(), ngx.header[calls.UNITS_HEADER]
  ngx.header[calls.UNITS_HEADER] = nil
  if call then
    -- error_page may have put another status in place of the app's.
    local apps_status = tonumber((ngx.var.upstream_status or ""):match("(%d+)$"))
    calls.answered(call, math.max(ngx.status, apps_status or 0), units)
    set_response_headers(call.to_client)
  end
end

-- For log_by_lua, which also runs when the client hangs up.
function headgate.log()
  local call = current_call()
  if call then
    calls.finish(call)
  end
end

return headgate
