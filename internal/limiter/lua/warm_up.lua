
-- Warm-up over rule.first. The float operations are in the same order as in Go; keep them so.
define_algorithm[WARM_UP] = function()
  local LAYOUT, SIZE = '<I7I7ddd', 38

  local function level(c, rule)
    local backlog, warmth = c.backlog, min(c.warmth, rule.first)
    if rule.limit > c.limit then
      backlog = backlog * c.limit / rule.limit
    end
    local idle = (c.now - c.at) - backlog
    if idle < 0 then
      return -idle, warmth
    end
    return 0, max(warmth - idle, 0)
  end

  local function round_up(micros)
    return ceil(min(micros, FOREVER) - 0.001)
  end

  local function steady_time(amount, rule)
    return amount * rule.period / rule.limit
  end

  local function write(c, rule, backlog, warmth)
    c.backlog, c.warmth, c.limit = backlog, warmth, rule.limit
    c.at, c.expires, c.changed = c.now, c.now + max(round_up(backlog + warmth), 1), true
  end

  local warm_up = {}
  algorithms[WARM_UP] = warm_up

  function warm_up.load(_, value)
    local c = { at = clock, expires = clock, backlog = 0, warmth = 0, limit = 0, changed = false }
    if value then
      c.at, c.expires, c.backlog, c.warmth, c.limit = unpack_from(LAYOUT, value)
      assert(#value == SIZE and c.backlog >= 0 and c.warmth >= 0 and c.limit >= 0, DAMAGED)
    end
    c.now = max(c.at, clock)
    return c
  end

  function warm_up.encode(c)
    return pack(LAYOUT, c.at, c.expires, c.backlog, c.warmth, c.limit)
  end

  function warm_up.delay(c, rule)
    return round_up((level(c, rule)))
  end

  function warm_up.report(c, rule)
    local reset = warm_up.delay(c, rule)
    return min(reset, 1), reset
  end

  function warm_up.charge(c, rule, cost)
    local backlog, warmth = level(c, rule)
    local amount = chargeable(rule, cost, min(round_up(backlog), 1))
    if amount == 0 then
      return 0, 0
    end
    local warmup, steady = rule.first, steady_time(amount, rule)
    local before = max(warmup / 2 - warmth, 0)
    local after = max(before - steady, 0)
    backlog = backlog + steady + 2 * (before * before - after * after) / warmup
    write(c, rule, backlog, min(warmth + steady, warmup))
    return amount, c.now + round_up(backlog)
  end

  function warm_up.refund(c, rule, amount, mark)
    if rule.limit == 0 then
      return
    end
    local backlog, warmth = level(c, rule)
    local owed = min(steady_time(amount, rule), max(mark - c.now, 0))
    write(c, rule, max(backlog - owed, 0), warmth)
  end
end
