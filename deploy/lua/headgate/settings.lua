-- Validates the options, and fills in their defaults.

local units = require("headgate.units")

local settings = {}

settings.TYPES = {
  url = "string", key = "string", tenant = "string", units = "table", fail_open = "boolean", allow_origin = "string",
  timeout_ms = "number", max_wait_ms = "number", queue_size = "number",
}

local DEFAULTS = {
  url = "http://127.0.0.1:8080", fail_open = false, allow_origin = "*", timeout_ms = 5000, max_wait_ms = 10000, queue_size = 10000,
}

local RANGES = { timeout_ms = { 1, 60000 }, max_wait_ms = { 0, 55000 }, queue_size = { 1, 1000000 } }

-- No message repeats a value, which might be the key.
local function must(holds, message)
  if not holds then
    error("headgate: " .. message, 0)
  end
end

local function validate(name, value)
  local wanted, range = settings.TYPES[name], RANGES[name]
  must(wanted, "there is no option " .. tostring(name))
  must(type(value) == wanted, name .. " must be a " .. wanted)
  must(wanted ~= "string" or value:find("^[^%c]+$"), name .. " must be one line, and not empty")
  if range then
    must(value % 1 == 0 and value >= range[1] and value <= range[2],
      ("%s must be a whole number from %d to %d"):format(name, range[1], range[2]))
  end
end

local function server_of(url)
  local scheme, authority = url:match("^(https?)://([^/@%s]+)/?$")
  must(scheme, "url must be like http://127.0.0.1:8080, without a path")
  local host, port = authority:match("^(.+):(%d+)$")
  return { host = host or authority, port = tonumber(port) or (scheme == "https" and 443 or 80), tls = scheme == "https", name = authority }
end

function settings.parse(options)
  must(type(options) == "table", "the options must be a table")
  local config = {}
  for name, value in pairs(DEFAULTS) do
    config[name] = value
  end
  for name, value in pairs(options) do
    validate(name, value)
    config[name] = value
  end
  must(config.key or config.tenant, "set key, or else tenant to take each customer's own key")
  must(not config.units or units.to_header(config.units), units.RULE)
  config.server = server_of(config.url)
  return config
end

return settings
