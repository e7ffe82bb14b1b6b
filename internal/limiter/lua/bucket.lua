
-- Token bucket. The amount used is whole + part/period. rule.first is 1 if it may borrow.
-- Most checks are of buckets, and a function call is dear here, so the common cases are written out.
define_algorithm[BUCKET] = function()
  local LAYOUT, SIZE = '<I7I7I6I6', 26

  local function minus(whole, part, other_whole, other_part, rule)
    whole, part = whole - other_whole, part - other_part
    if part < 0 then
      whole, part = whole - 1, part + rule.period
    end
    if whole < 0 then
      return 0, 0
    end
    return whole, part
  end

  local function time_to_gain(whole, part, rule)
    local limit = rule.limit
    if limit == 0 then
      return FOREVER
    end
    local parts = whole * rule.period + part
    if parts < FOREVER then
      return (parts + -parts % limit) / limit
    end
    local elapsed, rest = mul_div(whole, rule.period, limit)
    rest = rest + part
    elapsed = elapsed + (rest + -rest % limit) / limit
    return elapsed < FOREVER and elapsed or FOREVER
  end

  local function level(c, rule)
    local period = rule.period
    local parts = c.whole * period + c.part
    if parts < FOREVER then
      -- A gain too large to be exact is larger than parts too.
      parts = parts - (c.now - c.at) * rule.limit
      if parts <= 0 then
        return 0, 0
      end
      local part = parts % period
      return (parts - part) / period, part
    end
    local whole, part = mul_div(c.now - c.at, rule.limit, rule.period)
    return minus(c.whole, c.part, whole, part, rule)
  end

  -- Caps a time by the counter's end, which a cut of the limit does not move.
  local function by_expiry(c, span)
    local left = c.expires - c.now
    return span < left and span or left
  end

  local bucket = {}
  algorithms[BUCKET] = bucket

  function bucket.load(_, value)
    local at, expires, whole, part = clock, clock, 0, 0
    if value then
      if #value ~= SIZE then
        error(DAMAGED)
      end
      at, expires, whole, part = unpack_from(LAYOUT, value)
    end
    -- c.changed is the rule of the last charge, if that was the last change.
    return { now = at > clock and at or clock, at = at, expires = expires, whole = whole, part = part, changed = false }
  end

  function bucket.encode(c)
    return pack(LAYOUT, c.at, c.expires, c.whole, c.part)
  end

  function bucket.delay(c, rule, need)
    local room = rule.capacity - (rule.first == 1 and 1 or need)
    if c.whole < room then
      return 0
    end
    local whole, part = level(c, rule)
    local short = whole - room
    if short < 0 then
      return 0
    end
    return by_expiry(c, time_to_gain(short, part, rule))
  end

  function bucket.report(c, rule)
    if c.changed == rule then
      return c.part > 0 and c.whole + 1 or c.whole, c.expires - c.now
    end
    local whole, part = level(c, rule)
    return part > 0 and whole + 1 or whole, by_expiry(c, time_to_gain(whole, part, rule))
  end

  function bucket.charge(c, rule, cost)
    local whole, part = level(c, rule)
    local amount = whole + cost <= rule.ceiling and cost or chargeable(rule, cost, whole)
    if amount == 0 then
      return 0, 0
    end
    whole = whole + amount
    if rule.role == FILL and whole == rule.capacity then
      part = 0
    end
    local now = c.now
    local expires = now + time_to_gain(whole, part, rule)
    if c.expires > now then
      -- This is the sooner only after a cut: earlier usage then keeps its old deadline.
      local extended = c.expires + time_to_gain(amount, 0, rule)
      expires = extended < expires and extended or expires
    end
    c.at, c.expires, c.whole, c.part, c.changed = now, expires, whole, part, rule
    return amount, expires
  end

  -- Gives back only what has not refilled by itself.
  function bucket.refund(c, rule, amount, mark)
    local owed_whole, owed_part = mul_div(max(mark - c.now, 0), rule.limit, rule.period)
    if owed_whole >= amount then
      owed_whole, owed_part = amount, 0
    end
    local whole, part = level(c, rule)
    c.whole, c.part = minus(whole, part, owed_whole, owed_part, rule)
    c.at, c.expires, c.changed = c.now, c.now + by_expiry(c, time_to_gain(c.whole, c.part, rule)), true
  end
end
