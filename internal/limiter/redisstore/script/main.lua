-- The one script that Headgate runs in Redis. script.go puts the other files where an `include` line is.
--
-- A call carries the operations of many callers. The script reads all keys at once, runs the operations
-- in order, and then writes each changed counter once. Times are microseconds. Numbers are doubles, so
-- every product is kept under 2^53. A `key` is a position in KEYS. call.go writes the input:
--
--   ARGV[1]   a clock for tests to use in place of Redis's, or 0; the deadline, in Redis's time; the rules
--   ARGV[2]   the operations: each is a code, a count of items, and whatever its function reads
--   ARGV[3…]  memos
--
-- The reply is packed numbers, starting with Redis's time and whether the call was in time, followed by
-- any stored records that were asked for.
--
-- Redis runs all of this anew for each call, and making a function costs more than calling one. So what a
-- plain check does not need is defined inside an `if`.

local KEYS, call, pack, unpack_from, format = KEYS, redis.call, struct.pack, struct.unpack, string.format

local CHECK = 1
local NEVER, NOT_CHARGED = -1, -1
local FAULT, REJECTED, ALLOWED = -1, 0, 1

local fixed_clock, deadline, rules_start = unpack_from('<dd', ARGV[1])
local time = call('TIME')
local redis_clock = time[1] * 1000000 + time[2]
local clock = fixed_clock > 0 and fixed_clock or redis_clock

-- A frozen Redis runs what it was sent when it thaws, long after the caller answered without it.
if redis_clock > deadline then
  return { pack('<dd', redis_clock, 0) }
end

-- include counters.lua

-- Each rule of the call gets a table, which its algorithm's file fills with these functions:
--
--   rule.delay(key, need)                   the time until need fits; need is from 1 to Rule.MaxCost
--   rule.charge(key, cost, ticket)          takes cost, as far as `ceiling` leaves room, and returns the usage
--                                           rounded up, the time until there is none, the amount taken and
--                                           its mark. With cost 0 it only reports, and the mark is 0
--   rule.refund(key, amount, mark, ticket)  gives back what still counts of that charge
--   rule.holds(key, ticket)                 whether the ticket has a slot; only if the algorithm TakesTicket
--   rule.audit(key)                         optional: raises DAMAGED for what a charge would not have read
--
-- The file reads the rule's settings from the locals below, and keeps its counters with counters.lua.
local rules, settings = {}, ARGV[1]
while rules_start <= #settings do
  local kind, enforced, max_wait, limit, capacity, ceiling, period, first, second, after =
    unpack_from('<BBddddddd', settings, rules_start)
  local rule = { enforced = enforced == 1, max_wait = max_wait, delay = false, charge = false, refund = false }
  if kind == 0 then
    -- include elsewhere.lua
  -- include algorithms
  end
  rules[#rules + 1], rules_start = rule, after
end

local input, position = ARGV[2], 1
local numbers, number_count, reply = { redis_clock, 1 }, 2, { false }

-- include check.lua

local operations
while position <= #input do
  local started_at, numbers_before = position, number_count
  local code, count, after = unpack_from('<BH', input, position)
  position = after
  local done, failure = false, nil
  if code == CHECK then
    done, failure = pcall(check, count)
  end
  if not done then
    if not operations then
      operations = {}
      -- include records.lua
      -- include faults.lua
      -- include tickets.lua
      -- include upkeep.lua
    end
    if code ~= CHECK then
      done, failure = pcall(operations[code], count)
    end
    if not done then
      operations.abandon(failure, started_at, numbers_before)
    end
  end
end

for key = 1, #KEYS do
  local expires = expiries[key]
  if expires == SAME_EXPIRY then
    call('SETRANGE', KEYS[key], '0', values[key])
  elseif expires and values[key] then
    call('SET', KEYS[key], values[key], 'PX', ttl_until(expires))
  elseif expires then
    call('DEL', KEYS[key])
  end
end

reply[1] = pack('<' .. string.rep('d', number_count), unpack(numbers, 1, number_count))
return reply
