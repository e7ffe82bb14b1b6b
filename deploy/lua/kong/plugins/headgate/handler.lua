-- Headgate for Kong. See docs/guides/gateways.md.

local calls = require("headgate.calls")
local settings = require("headgate.settings")

-- After Kong's authentication, and just after its own rate limiting, which has 910.
local Headgate = { PRIORITY = 905, VERSION = "1.0.0" }

-- Kong adds fields of its own to conf, and changes it in place when a vault's secret changes.
local function config_of(conf)
  local options = {}
  for name in pairs(settings.TYPES) do
    if conf[name] ~= ngx.null then
      options[name] = conf[name]
    end
  end
  return settings.parse(options)
end

local function prepare_for_app(call)
  -- 1,000 is the most that Kong will read. With more, some could not be removed.
  local headers, truncated = kong.request.get_headers(1000)
  if truncated then
    return kong.response.exit(431)
  end
  for name in pairs(headers) do
    if calls.keeps_from_app(call.config, name) then
      kong.service.request.clear_header(name)
    end
  end
  for name, value in pairs(call.to_app) do
    kong.service.request.set_header(name, value)
  end
end

function Headgate.access(_, conf)
  local consumer = kong.client.get_consumer()
  local query = kong.request.get_raw_query() -- the waiting page reloads with it
  local uri = kong.request.get_path() .. (query == "" and "" or "?" .. query)
  local call, refusal = calls.check(config_of(conf), {
    method = kong.request.get_method(), uri = uri, address = kong.client.get_forwarded_ip(),
    accept = kong.request.get_header("Accept"), authorization = kong.request.get_header("Authorization"),
  }, { user = consumer and (consumer.username or consumer.id) })
  if refusal then
    return kong.response.exit(refusal.status, refusal.body, refusal.headers)
  end
  kong.ctx.plugin.call = call
  return prepare_for_app(call)
end

-- A handler named response would make Kong buffer streams.
function Headgate.header_filter()
  local call, units = kong.ctx.plugin.call, kong.response.get_header(calls.UNITS_HEADER)
  kong.response.clear_header(calls.UNITS_HEADER)
  if not call then
    return
  end
  -- A later plug-in that answers in the app's place says nothing about the app's health.
  if kong.response.get_source() ~= "exit" then
    calls.answered(call, kong.response.get_status(), units)
  end
  kong.response.set_headers(call.to_client)
end

function Headgate.log()
  if kong.ctx.plugin.call then
    calls.finish(kong.ctx.plugin.call)
  end
end

return Headgate
