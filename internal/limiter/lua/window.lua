
-- Fixed and calendar windows. For a calendar, rule.first and rule.second end two cycles in a row.
do
  local LAYOUT = '<I7I7I6'

  local function window_end(now, rule)
    if rule.kind == CALENDAR then
      return now < rule.first and rule.first or rule.second
    end
    return now - now % rule.period + rule.period
  end

  local window = {}
  algorithms[FIXED_WINDOW], algorithms[CALENDAR] = window, window

  function window.load(_, value)
    local at, expires, used = clock, clock, 0
    if value then
      at, expires, used = unpack_from(LAYOUT, value)
    end
    return { now = max(at, clock), expires = expires, used = used, changed = false }
  end

  function window.encode(c)
    return pack(LAYOUT, c.now, c.expires, c.used)
  end

  function window.delay(c, rule, need)
    return c.used + need <= rule.limit and 0 or c.expires - c.now
  end

  function window.report(c)
    return c.used, c.used > 0 and c.expires - c.now or 0
  end

  function window.charge(c, rule, cost)
    local amount = chargeable(rule, cost, c.used)
    if amount == 0 then
      return 0, 0
    end
    if c.expires == c.now then
      c.expires = window_end(c.now, rule)
    end
    c.used, c.changed = c.used + amount, true
    return amount, c.expires
  end

  function window.refund(c, _, amount, mark)
    if mark == c.expires then
      c.used, c.changed = max(c.used - amount, 0), true
    end
  end
end
