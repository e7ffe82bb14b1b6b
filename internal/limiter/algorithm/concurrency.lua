-- Concurrency: the twin of concurrency.go. It is a Redis sorted set of tickets, scored by the end of their
-- slot and changed in place. rule.first is a slot's TTL.

local unfinished = {}

local function end_at(name, rank)
  return tonumber(call('ZRANGE', name, rank, rank, 'WITHSCORES')[2])
end

function step(rule, key, need, cost, _, ticket)
  local name, used = KEYS[key], values[key]
  -- Ended slots are dropped once in a call. From then on, values[key] is the number in flight.
  if type(used) ~= 'number' then
    used = call('ZCARD', name)
    -- Redis runs nothing else meanwhile, so a crowd of them is dropped over several calls.
    local as_far_as = used > work.to_drop and math.min(end_at(name, work.to_drop), clock) or clock
    local ended = call('ZREMRANGEBYSCORE', name, '-inf', string.format('%d', as_far_as))
    used, work.to_drop, unfinished[key] = used - ended, math.max(work.to_drop - ended, 0), as_far_as < clock
  end
  work.unfinished = work.unfinished or unfinished[key]
  local delay = need > 0 and used >= rule.limit and end_at(name, used - rule.limit) - clock or 0
  local takes = cost > 0 and delay == 0 and used < rule.max_usage
  if takes then
    used = used + call('ZADD', name, string.format('%d', clock + rule.first), ticket)
  elseif cost < 0 then
    used = used - call('ZREM', name, ticket)
  end
  local last_end = used > 0 and end_at(name, -1) or clock
  if takes then
    call('PEXPIRE', name, string.format('%d', (last_end - ttl_origin) / 1000))
  end
  values[key] = used
  return delay, used, last_end - clock, takes and 1 or 0, 0
end

function holds(key, ticket)
  return call('ZSCORE', KEYS[key], ticket)
end
