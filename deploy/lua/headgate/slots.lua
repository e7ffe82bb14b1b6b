-- Renews the concurrency slots of the requests that are under way, from one timer.

local queue = require("headgate.queue")
local warn = require("headgate.warn")

local slots = {}

local TICK, TICKS_PER_TIMER = 0.1, 600

-- When each call is due. The keys are weak, so a request whose log phase never came is not renewed for ever.
local due = setmetatable({}, { __mode = "k" })
-- nginx may drop a timer without running it, so the renewer is taken for gone once it misses this time.
local alive_until, newest = 0, 0

-- At a third of the ttl, one renewal can fail and the next still be in time.
local function schedule(call)
  due[call] = ngx.now() + call.slot_ttl / 3
end

local function renew(call)
  schedule(call)
  queue.push({
    call = call, path = "/v1/renew", body = '{"ticket":"' .. call.ticket .. '"}', retry_until = 0,
    on_answer = function(answer)
      if answer.status ~= 200 then
        slots.release(call) -- it has run out, or the app has settled it
      end
    end,
  })
end

local start

-- It sleeps in place of setting timers, because a worker that is finishing its downloads after a reload can set none.
local function run_renewer(_, number)
  for _ = 1, TICKS_PER_TIMER do
    alive_until = ngx.now() + 1
    ngx.sleep(TICK)
    if number ~= newest then
      return
    end
    for call, time in pairs(due) do
      if time <= ngx.now() then
        renew(call)
      end
    end
    if not next(due) then
      alive_until = 0
      return
    end
  end
  start()
end

function start()
  local ok, err = ngx.timer.at(0, run_renewer, newest + 1)
  if ok then
    alive_until, newest = ngx.now() + 1, newest + 1
  else
    warn("slots cannot be renewed", err)
  end
end

function slots.hold(call)
  schedule(call)
  if ngx.now() >= alive_until then
    start()
  end
end

function slots.release(call)
  due[call] = nil
end

return slots
