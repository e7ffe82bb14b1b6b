-- The life of one request: check, answered, finish. Both the nginx module and the Kong plug-in are wrappers of this.

local check = require("headgate.check")
local queue = require("headgate.queue")
local slots = require("headgate.slots")
local units = require("headgate.units")
local warn = require("headgate.warn")

local calls = { UNITS_HEADER = "X-Headgate-Units" }

local RETRY_FOR = 60

-- With one of these, the app may run another method or path than the one that Headgate counted.
local OVERRIDES = {
  ["x-http-method-override"] = true, ["x-http-method"] = true, ["x-method-override"] = true,
  ["x-original-url"] = true, ["x-rewrite-url"] = true,
}

local function now()
  ngx.update_time()
  return ngx.now()
end

-- Says whether to remove one of the client's headers. Many apps read _ as -.
function calls.keeps_from_app(config, name)
  name = name:lower():gsub("_", "-")
  return name:find("^x%-headgate%-") or OVERRIDES[name] or (name == "authorization" and not config.key)
end

-- Returns a call, with the headers to_app and to_client, or nil and a refusal.
function calls.check(config, request, facts)
  local key = config.key or (request.authorization or ""):match("^[Bb][Ee][Aa][Rr][Ee][Rr] +(%S+)$")
  local call, refusal = check.ask(config, key, request, facts)
  if not call then
    return nil, refusal
  end
  call.config, call.key, call.reserved, call.began = config, key, (facts.units or config.units) ~= nil, now()
  call.to_app["X-Headgate-User"] = facts.user
  if call.ticket and call.slot_ttl_ms then
    call.slot_ttl = call.slot_ttl_ms / 1000
    slots.hold(call)
  end
  return call
end

-- The latency ends with the response's headers, so a long download or a slow client is not the app being slow.
function calls.answered(call, status, units_header)
  call.status, call.latency = status, now() - call.began
  if not units_header or not call.ticket and call.reserved then
    return
  elseif not call.reserved then
    return warn("the app's units were ignored", "set the option units, which makes the check a reservation")
  end
  call.units = units.header_to_json(units_header)
  if not call.units then
    warn("the app's units were ignored", calls.UNITS_HEADER .. " must be like input=1200, output=400; " .. units.RULE)
  end
end

local function settle(call, amounts)
  local body = ('{"ticket":"%s","failed":%s,"abandoned":%s,"latency_ms":%.0f,"units":%s}'):format(
    call.ticket, tostring((call.status or 0) >= 500), tostring(not call.status), math.max(call.latency, 0) * 1000, amounts or "null")
  queue.push({
    call = call, path = "/v1/settle", body = body, retry_until = ngx.now() + RETRY_FOR,
    on_answer = function(answer)
      if answer.status ~= 200 then
        warn("a settlement was refused", answer.body:sub(1, 300))
      end
      if answer.status == 400 and amounts then
        settle(call) -- the slot must still be freed
      end
    end,
  })
end

-- A call that was never answered is one whose client hung up first.
function calls.finish(call)
  if call.ticket and not call.finished then
    call.finished, call.latency = true, call.latency or now() - call.began
    slots.release(call)
    settle(call, call.units)
  end
end

return calls
