-- Runs the Kong plug-in in plain nginx. It has the PDK calls that the plug-in makes and no others, each held to the
-- phases and argument types that Kong's kong/pdk allows. Its four functions take the place of the module's.

package.loaded["kong.db.schema.typedefs"] = { protocols_http = { type = "set" } }

local function only_in(phases, call)
  return function(...)
    assert(phases:find(ngx.get_phase(), 1, true), "a PDK call in the wrong phase")
    return call(...)
  end
end

local ANY, BEFORE_HEADERS, AFTER_HEADERS = "access header_filter log", "access header_filter", "header_filter log"

local function first(value)
  return type(value) == "table" and value[1] or value
end

local function set_headers(headers)
  for name, value in pairs(headers) do
    assert(type(name) == "string" and type(value) == "string")
    ngx.header[name] = value
  end
end

kong = {
  ctx = setmetatable({}, { __index = function(_, name) return name == "plugin" and ngx.ctx or nil end }),
  client = {
    get_consumer = only_in(ANY, function() return ngx.ctx.consumer end),
    get_forwarded_ip = only_in(ANY, function() return ngx.var.remote_addr end),
  },
  request = {
    get_method = only_in(ANY, ngx.req.get_method),
    get_path = only_in(ANY, function() return (ngx.var.request_uri:match("^[^?]*")) end),
    get_raw_query = only_in(ANY, function() return ngx.var.args or "" end),
    get_header = only_in(ANY, function(name) return first(ngx.req.get_headers()[name]) end),
    get_headers = only_in(ANY, function(most)
      assert(most >= 1 and most <= 1000)
      return ngx.req.get_headers(most)
    end),
  },
  service = { request = {
    set_header = only_in("access", function(name, value) ngx.req.set_header(name, assert(value)) end),
    clear_header = only_in("access", ngx.req.clear_header),
  } },
  response = {
    get_status = only_in(AFTER_HEADERS, function() return ngx.status end),
    get_source = only_in(AFTER_HEADERS, function() return ngx.ctx.exit and "exit" or "service" end),
    get_header = only_in(AFTER_HEADERS, function(name) return first(ngx.header[name]) end),
    clear_header = only_in(BEFORE_HEADERS, function(name) ngx.header[name] = nil end),
    set_headers = only_in(BEFORE_HEADERS, set_headers),
    -- Kong runs access in a coroutine, which exit leaves. The answer is sent afterwards.
    exit = only_in(BEFORE_HEADERS, function(status, body, headers)
      ngx.ctx.exit = { status = status, body = body or "", headers = headers or {} }
      coroutine.yield()
    end),
  },
}

local handler, schema = require("kong.plugins.headgate.handler"), require("kong.plugins.headgate.schema")
local settings = require("headgate.settings")

local stand_in, conf = {}, { __plugin_id = "one of Kong's own fields" }

local function assert_schema_is_the_modules(fields)
  local defaults, KINDS = settings.parse({ key = "any" }), { integer = "number", map = "table" }
  defaults.key = nil
  for name, kind in pairs(settings.TYPES) do
    assert(fields[name] and (KINDS[fields[name].type] or fields[name].type) == kind and fields[name].default == defaults[name], name)
  end
end

function stand_in.configure(options)
  local fields = {}
  for _, entry in ipairs(schema.fields[2].config.fields) do
    local name, field = next(entry)
    assert(settings.TYPES[name], name)
    fields[name], conf[name] = field, field.default
  end
  assert_schema_is_the_modules(fields)
  for name, value in pairs(options) do
    conf[name] = fields[name] and value
  end
end

function stand_in.access(facts)
  ngx.ctx.consumer = facts and { id = "an id", username = facts.user }
  assert(coroutine.resume(coroutine.create(handler.access), handler, conf))
  local exit = ngx.ctx.exit
  if exit then
    ngx.status = exit.status
    set_headers(exit.headers)
    ngx.print(exit.body)
    return ngx.exit(ngx.HTTP_OK)
  end
end

function stand_in.header_filter()
  handler:header_filter(conf)
end

function stand_in.log()
  handler:log(conf)
end

return stand_in
