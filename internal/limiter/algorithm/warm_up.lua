-- Warm-up: the twin of warm_up.go. The float operations are in the same order as there; keep them so.
local LAYOUT, SIZE = '<I7I7ddd', 38
local warmup, min, max = first, math.min, math.max

-- Returns the time, the wait until the next check may go, and how warm the counter is.
local function read(key)
  local now, at, _, backlog, warmth, limit_then = load(key, LAYOUT, SIZE)
  assert(backlog >= 0 and warmth >= 0 and limit_then >= 0, DAMAGED)
  warmth = min(warmth, warmup)
  if limit > limit_then then
    backlog = backlog * limit_then / limit
  end
  local idle = (now - at) - backlog
  if idle < 0 then
    return now, -idle, warmth
  end
  return now, 0, max(warmth - idle, 0)
end

local function round_up(micros)
  return math.ceil(min(micros, FOREVER) - 0.001)
end

local function write(key, now, backlog, warmth)
  local expires = now + max(round_up(backlog + warmth), 1)
  values[key], expiries[key] = pack(LAYOUT, now, expires, backlog, warmth, limit), expires
end

function rule.delay(key)
  local _, backlog = read(key)
  return round_up(backlog)
end

function rule.charge(key, cost)
  local now, backlog, warmth = read(key)
  cost = max(min(cost, ceiling - min(round_up(backlog), 1)), 0)
  if cost > 0 then
    local steady = cost * period / limit
    local before = max(warmup / 2 - warmth, 0)
    local after = max(before - steady, 0)
    backlog = backlog + steady + 2 * (before * before - after * after) / warmup
    write(key, now, backlog, min(warmth + steady, warmup))
  end
  local reset = round_up(backlog)
  return min(reset, 1), reset, cost, cost > 0 and now + reset or 0
end

function rule.refund(key, amount, mark)
  local now, backlog, warmth = read(key)
  if limit > 0 then
    write(key, now, max(backlog - min(amount * period / limit, max(mark - now, 0)), 0), warmth)
  end
end
