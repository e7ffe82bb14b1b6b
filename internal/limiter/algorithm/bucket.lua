-- Token bucket: the twin of bucket.go. rule.first is 1 if it may borrow, and rule.second is its capacity.
--
-- The amount used is whole + part/period tokens, and a bucket gains `limit` parts each microsecond. While
-- the number of parts is under 2^51, a double holds it exactly, and the sums are written out. Beyond that
-- they need mul_div.

-- Divides a*b by c exactly, for c under 2^45. A quotient of a century or more gives a century, and no remainder.
local function mul_div(a, b, c)
  local product, quotient, remainder = a * b, 0, 0
  if product < 2 ^ 52 then
    remainder = product % c
    quotient = (product - remainder) / c
  else
    -- Long multiplication, six bits of b at a time.
    local rest = a % c
    for shift = 48, 0, -6 do
      local sum = remainder * 64 + rest * (math.floor(b / 2 ^ shift) % 64)
      remainder = sum % c
      quotient = quotient * 64 + (sum - remainder) / c
    end
    quotient = quotient + (a - rest) / c * b
  end
  local FOREVER = 100 * 365 * 24 * 3600 * 1000000
  return math.min(quotient, FOREVER), quotient < FOREVER and remainder or 0
end

-- Takes away what is gained in a time, stopping at nothing.
local function refill(whole, part, elapsed, limit, period)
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

local function time_to_gain(whole, part, limit, period)
  local FOREVER = 100 * 365 * 24 * 3600 * 1000000
  if limit == 0 then
    return FOREVER
  end
  local elapsed, rest = mul_div(whole, period, limit)
  rest = rest + part
  return math.min(elapsed + (rest + -rest % limit) / limit, FOREVER)
end

function step(rule, key, need, cost, mark)
  local stored, now, limit, period = values[key], clock, rule.limit, rule.period
  -- The bucket is whole after `promised` at the latest, even if its limit has been lowered since.
  local whole, part, promised = 0, 0, 0
  if stored then
    local at, expires, stored_whole, stored_part = unpack_from('<I7I7I6I6', stored)
    -- The first four tests spare a sound, live counter the call.
    if #stored == 26 and at <= now and now < expires and expires < horizon or still_counts(key, 26, at, expires) then
      now = at > now and at or now
      promised = expires - now
      local parts = stored_whole * period + stored_part
      if parts < 2 ^ 51 then
        parts = parts - (now - at) * limit
        if parts > 0 then
          part = parts % period
          whole = (parts - part) / period
        end
      else
        whole, part = refill(stored_whole, stored_part, now - at, limit, period)
      end
    end
  end

  local delay, capacity = 0, rule.second
  if whole + need >= capacity and need > 0 then
    local borrows = rule.first == 1
    local excess = whole + (borrows and 1 or need) - capacity
    delay = excess >= 0 and math.min(time_to_gain(excess, part, limit, period), promised) or 0
    cost = delay > rule.max_wait and 0 or cost
  end

  if cost < 0 then
    -- Only what has not refilled by itself comes back, or the same tokens would be spent twice.
    local unrefilled_for = math.max(mark - now, 0)
    if mul_div(unrefilled_for, limit, period) < -cost then
      whole, part = refill(whole, part, unrefilled_for, limit, period)
    else
      whole, part = math.max(whole + cost, 0), whole + cost >= 0 and part or 0
    end
  elseif whole + cost < rule.max_usage then
    whole = whole + cost
  elseif whole < rule.max_usage then
    cost, whole, part = rule.max_usage - whole, rule.max_usage, 0
  else
    cost = 0
  end

  local parts, reset = whole * period + part, promised
  if cost > 0 and parts < 2 ^ 51 and limit > 0 then
    local added = cost * period
    reset = (parts + -parts % limit) / limit
    promised = promised + (added + -added % limit) / limit
  elseif cost > 0 or promised > 0 then
    reset = time_to_gain(whole, part, limit, period)
    promised = promised + (cost > 0 and time_to_gain(cost, 0, limit, period) or 0)
  end
  if reset > promised then
    reset = promised
  end
  if cost ~= 0 then
    mark = now + reset
    values[key], expiries[key] = reset > 0 and pack('<I7I7I6I6', now, mark, whole, part), mark
  end
  return delay, part > 0 and whole + 1 or whole, reset, cost, mark
end
