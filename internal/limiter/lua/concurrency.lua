
-- Concurrency. It is a Redis sorted set of tickets, scored by the end of their slot and changed in
-- place. rule.first is a slot's TTL.
define_algorithm[CONCURRENCY] = function()
  local function end_at(c, rank)
    return tonumber(call('ZRANGE', c.key, rank, rank, 'WITHSCORES')[2])
  end

  local slots = {}
  algorithms[CONCURRENCY] = slots

  function slots.load(key)
    call('ZREMRANGEBYSCORE', key, '-inf', format('%d', clock))
    return { key = key, used = call('ZCARD', key) }
  end

  function slots.delay(c, rule)
    local excess = c.used - rule.limit
    return excess >= 0 and end_at(c, excess) - clock or 0
  end

  function slots.report(c)
    return c.used, c.used > 0 and end_at(c, -1) - clock or 0
  end

  function slots.holds(c, ticket)
    return call('ZSCORE', c.key, ticket)
  end

  -- Gives the ticket a slot for one TTL, in place of any that it has.
  function slots.take(c, rule, ticket)
    c.used = c.used + call('ZADD', c.key, format('%d', clock + rule.first), ticket)
    call('PEXPIRE', c.key, ttl_until(end_at(c, -1)))
  end

  function slots.charge(c, rule, cost, ticket)
    if chargeable(rule, cost, c.used) == 0 then
      return 0, 0
    end
    slots.take(c, rule, ticket)
    return 1, 0
  end

  function slots.refund(c, _, _, _, ticket)
    c.used = c.used - call('ZREM', c.key, ticket)
  end
end
