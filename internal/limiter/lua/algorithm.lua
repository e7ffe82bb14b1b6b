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
-- the driver store the counter until c.expires.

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
