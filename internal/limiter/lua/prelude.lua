-- The script is this file, one file for each algorithm, call.lua, one file for each group of
-- operations, and driver.lua, joined in that order.
--
-- An algorithm is the twin of the Go file of the same name. Its file sets define_algorithm[KIND] to a
-- function, which sets algorithms[KIND] to a table of these functions:
--
--   load(key, value, rule)   the counter, from what MGET found; a fresh one if it has none
--                            and an error if what is stored cannot be such a counter
--   delay(c, rule, need)     the time until need fits
--   report(c, rule)          the usage, rounded up, and the time until there is none
--   charge(c, rule, cost, ticket)          takes cost; returns the amount taken and its mark
--   refund(c, rule, amount, mark, ticket)  gives back what still counts of that charge
--   encode(c)                the string to store, for a counter that is one
--   audit(c)                 raises an error if a part that load does not read is damaged; optional
--
-- c.now is Redis's time, held back from running backwards for that counter. Setting c.changed has
-- the driver store the counter until c.expires. Times are microseconds. Numbers are doubles, so
-- every product is kept under 2^53.

local call, pack, unpack_from, format = redis.call, struct.pack, struct.unpack, string.format
local min, max, ceil = math.min, math.max, math.ceil

local FOREVER = 100 * 365 * 24 * 3600 * 1000000
local DAMAGED = 'the stored value is damaged'
local MAX_USED = 2 ^ 48 - 1
local BUCKET, WARM_UP, FIXED_WINDOW, CALENDAR, SLIDING_WINDOW, SLIDING_LOG, CONCURRENCY = 1, 2, 3, 4, 5, 6, 7
local CHECK, CHECK_WITH_OPTIONS, RECEIPT, SETTLE, RENEW, RESET, RECONCILE, CLEAR, BEAT = 1, 2, 3, 4, 5, 6, 7, 8, 9
local ENFORCE, FILL = 0, 2

-- Redis runs the whole script at every call, and making a function costs about as much as calling it. So
-- an entry of these tables is made by its definition when it is first looked up.
local function on_demand(definitions)
  return setmetatable({}, {
    __index = function(defined, key)
      definitions[key]()
      return rawget(defined, key)
    end,
  })
end

local define_algorithm, define_operation = {}, {}
local algorithms, operations = on_demand(define_algorithm), on_demand(define_operation)

local fixed_clock, deadline = unpack_from('<dd', ARGV[1])
local time = call('TIME')
local redis_clock = time[1] * 1000000 + time[2]
local clock = fixed_clock > 0 and fixed_clock or redis_clock
-- No time that the script stores is later than this.
local horizon = clock + 2 * FOREVER

-- Expiry is decided here, from the stored time. Redis's own only frees the memory, so it comes a
-- little later, or much later on a clock that Redis does not share.
local ttl_slack = fixed_clock > 0 and 3600000 or 100

-- Formatted here because some versions of Redis write a round number with an exponent.
local function ttl_until(expires)
  return format('%d', (expires - clock) / 1000 + ttl_slack)
end

local function floor_div(a, b)
  return (a - a % b) / b
end

local function ceil_div(a, b)
  return (a + -a % b) / b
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
      local sum = remainder * 64 + rest * (floor_div(b, 2 ^ shift) % 64)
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

-- How much of cost goes on top of used.
local function chargeable(rule, cost, used)
  local room = rule.ceiling - used
  if cost <= room then
    return cost
  end
  return room > 0 and room or 0
end
