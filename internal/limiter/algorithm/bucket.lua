-- Token bucket: the twin of bucket.go. The amount used is whole + part/period.
local LAYOUT, SIZE = '<I7I7I6I6', 26
local borrows = first == 1

local function time_to_gain(whole, part)
  local parts = whole * period + part
  if limit == 0 then
    return FOREVER
  elseif parts < FOREVER then
    return (parts + -parts % limit) / limit
  end
  local elapsed, rest = mul_div(whole, period, limit)
  rest = rest + part
  elapsed = elapsed + (rest + -rest % limit) / limit
  return elapsed < FOREVER and elapsed or FOREVER
end

-- Takes away the tokens that are gained in a time, stopping at none.
local function refill(whole, part, elapsed)
  local parts = whole * period + part
  if parts < FOREVER then
    -- If this product is too large to be exact, it is larger than parts anyway.
    parts = parts - elapsed * limit
    if parts <= 0 then
      return 0, 0
    end
    part = parts % period
    return (parts - part) / period, part
  end
  local gained, gained_part = mul_div(elapsed, limit, period)
  whole, part = whole - gained, part - gained_part
  if part < 0 then
    whole, part = whole - 1, part + period
  end
  if whole < 0 then
    return 0, 0
  end
  return whole, part
end

function rule.delay(key, need)
  local now, at, expires, whole, part = load(key, LAYOUT, SIZE)
  local room = capacity - (borrows and 1 or need)
  if whole < room then
    return 0
  end
  whole, part = refill(whole, part, now - at)
  local delay = whole < room and 0 or time_to_gain(whole - room, part)
  return delay < expires - now and delay or expires - now
end

function rule.charge(key, cost)
  local now, at, expires, whole, part = load(key, LAYOUT, SIZE)
  whole, part = refill(whole, part, now - at)
  if whole + cost >= ceiling and cost > 0 then
    cost = whole < ceiling and ceiling - whole or 0
    part = cost > 0 and 0 or part
  end
  whole = whole + cost
  -- The second time is the shorter only after the limit was lowered. What was used before that still
  -- refills by the time that the old limit promised.
  local reset, promised = time_to_gain(whole, part), expires - now
  if reset > promised then
    promised = cost > 0 and promised + time_to_gain(cost, 0) or promised
    reset = reset < promised and reset or promised
  end
  local used = part > 0 and whole + 1 or whole
  if cost == 0 then
    return used, reset, 0, 0
  end
  values[key], expiries[key] = pack(LAYOUT, now, now + reset, whole, part), now + reset
  return used, reset, cost, now + reset
end

-- Gives back only what has not refilled by itself, or the same tokens would be spent twice.
function rule.refund(key, amount, mark)
  local now, at, expires, whole, part = load(key, LAYOUT, SIZE)
  local unrefilled_for = math.max(mark - now, 0)
  whole, part = refill(whole, part, now - at)
  if mul_div(unrefilled_for, limit, period) < amount then
    whole, part = refill(whole, part, unrefilled_for)
  elseif whole >= amount then
    whole = whole - amount
  else
    whole, part = 0, 0
  end
  expires = math.min(expires, now + time_to_gain(whole, part))
  values[key], expiries[key] = expires > now and pack(LAYOUT, now, expires, whole, part), expires
end
