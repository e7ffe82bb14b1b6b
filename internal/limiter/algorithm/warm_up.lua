-- Warm-up over rule.first, with the patience rule.second: the twin of warm_up.go. The float operations are
-- in the same order as there; keep them so.
local min, max = math.min, math.max
local FOREVER = 100 * 365 * 24 * 3600 * 1000000

local function round_up(micros)
  return math.ceil(min(micros, FOREVER) - 0.001)
end

local function grace(backlog, rule)
  return min(max(backlog - rule.second, 0), rule.first)
end

-- Returns the time, the wait until the next check may go, and how warm the counter is.
local function read(rule, key)
  if not values[key] then
    return clock, 0, 0
  end
  local at, expires, backlog, warmth, limit_then = unpack_from('<I7I7ddd', values[key])
  if not still_counts(key, 38, at, expires) then
    return clock, 0, 0
  end
  assert(backlog >= 0 and warmth >= 0 and limit_then >= 0, 'the stored value is damaged')
  if rule.limit > limit_then then
    backlog = backlog * limit_then / rule.limit
  end
  local now = max(at, clock)
  local idle = (now - at) - backlog
  return now, max(-idle, 0), max(min(warmth, rule.first) - max(idle - grace(backlog, rule), 0), 0)
end

function step(rule, key, need, cost, mark)
  local now, backlog, warmth = read(rule, key)
  local warmup, delay = rule.first, need > 0 and round_up(backlog) or 0
  if delay > rule.max_wait or rule.limit == 0 then
    cost = 0
  elseif cost > 0 then
    cost = max(min(cost, rule.max_usage - min(round_up(backlog), 1)), 0)
  end
  if cost > 0 then
    local steady = cost * rule.period / rule.limit
    local before = max(warmup / 2 - warmth, 0)
    local after = max(before - steady, 0)
    backlog, warmth = backlog + steady + 2 * (before * before - after * after) / warmup, min(warmth + steady, warmup)
  elseif cost < 0 then
    backlog = max(backlog - min(-cost * rule.period / rule.limit, max(mark - now, 0)), 0)
  end
  if cost ~= 0 then
    local expires = now + max(round_up(backlog + warmth + grace(backlog, rule)), 1)
    values[key], expiries[key] = pack('<I7I7ddd', now, expires, backlog, warmth, rule.limit), expires
  end
  local reset = round_up(backlog)
  return delay, min(reset, 1), reset, cost, now + reset
end
