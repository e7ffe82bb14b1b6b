-- Concurrency: the twin of concurrency.go. It is a Redis sorted set of tickets, scored by the end of their
-- slot and changed in place.
local ttl = first

local function end_at(key, rank)
  return tonumber(call('ZRANGE', KEYS[key], rank, rank, 'WITHSCORES')[2])
end

-- Ended slots are dropped once in a call. From then on, values[key] is the number in flight.
local function in_flight(key)
  if type(values[key]) ~= 'number' then
    call('ZREMRANGEBYSCORE', KEYS[key], '-inf', format('%d', clock))
    values[key] = call('ZCARD', KEYS[key])
  end
  return values[key]
end

function rule.delay(key)
  local excess = in_flight(key) - limit
  return excess >= 0 and end_at(key, excess) - clock or 0
end

-- A ticket that has a slot already gets a new one in its place.
function rule.charge(key, cost, ticket)
  local used = in_flight(key)
  if cost == 0 or used >= ceiling then
    return used, used > 0 and end_at(key, -1) - clock or 0, 0, 0
  end
  values[key] = used + call('ZADD', KEYS[key], format('%d', clock + ttl), ticket)
  local last_end = end_at(key, -1)
  call('PEXPIRE', KEYS[key], ttl_until(last_end))
  return values[key], last_end - clock, 1, 0
end

function rule.refund(key, _, _, ticket)
  values[key] = in_flight(key) - call('ZREM', KEYS[key], ticket)
end

function rule.holds(key, ticket)
  return in_flight(key) > 0 and call('ZSCORE', KEYS[key], ticket)
end
