-- What an algorithm has to work with.

local FOREVER = 100 * 365 * 24 * 3600 * 1000000
local DAMAGED = 'the stored value is damaged'
-- No time that the script stores is later than this.
local horizon = clock + 2 * FOREVER

-- values[key] is the string that Redis has, or false. To change a counter, an algorithm sets values[key] to
-- the new string, or to false for none, and expiries[key] to the time at which it will be whole again.
-- SAME_EXPIRY in place of that time spares Redis some work, if the string's length is the same too.
local values, expiries = #KEYS > 0 and call('MGET', unpack(KEYS)) or {}, {}
local SAME_EXPIRY = -1

-- Reads a counter that is stored as its last write and its expiry ('<I7I7'), and up to three fields. It
-- returns the time to count with, which never runs backwards for a counter, and then all that is stored.
-- A counter that is missing or has expired has both times at the present, and fields of 0.
local function load(key, layout, size)
  local stored = values[key]
  if stored then
    if #stored ~= size then
      error(DAMAGED)
    end
    local at, expires, a, b, c = unpack_from(layout, stored)
    if expires > clock then
      if expires > horizon or expires < at then
        error(DAMAGED)
      end
      return at > clock and at or clock, at, expires, a, b, c
    end
    values[key], expiries[key] = false, expires
  end
  return clock, clock, clock, 0, 0, 0
end

-- The stored time decides when a counter has expired. Redis's own expiry only frees the memory, so it
-- comes a little later, or much later under a test's clock.
local ttl_slack = fixed_clock > 0 and 3600000 or 100

-- Milliseconds, as text, because some versions of Redis would write a round number with an exponent.
local function ttl_until(expires)
  return format('%d', (expires - clock) / 1000 + ttl_slack)
end

-- Divides a*b by c exactly, for c under 2^45. A quotient of FOREVER or more gives FOREVER, 0.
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
  if quotient >= FOREVER then
    return FOREVER, 0
  end
  return quotient, remainder
end
