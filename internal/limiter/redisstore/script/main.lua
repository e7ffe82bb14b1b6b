-- The one script that Headgate runs in Redis. script.go puts the other files where an `include` line is.
--
-- A call carries the operations of many callers. The script reads all keys at once, runs the operations
-- in order, and then writes each changed counter once. Times are microseconds. Numbers are doubles, so
-- every product is kept under 2^53. A `key` is a position in KEYS. call.go writes the input:
--
--   ARGV[1]   a clock for tests to use in place of Redis's, or 0; the deadline, in Redis's time; how many
--             rules there are; the rules; and the operations, each a code, a count of items, and the items
--   ARGV[2…]  memos
--
-- The reply is one string: a count, that many numbers, and any stored records that were asked for. The
-- numbers start with Redis's time and whether the call was in time.
--
-- Redis runs all of this anew for each call, and making a function or a table costs as much as dozens of
-- sums. So what a plain check does not need is defined inside an `if`.

local call, pack, unpack_from = redis.call, struct.pack, struct.unpack

local input = ARGV[1]
local fixed_clock, deadline, rule_count, position = unpack_from('<ddH', input)
local time = call('TIME')
local redis_clock = time[1] * 1000000 + time[2]
local clock = fixed_clock > 0 and fixed_clock or redis_clock

-- A frozen Redis runs what it was sent when it thaws, long after the caller answered without it.
if redis_clock > deadline then
  return pack('<ddd', 2, redis_clock, 0)
end

-- include counters.lua
-- include rules.lua
-- include check.lua

-- WORK is how many elements Redis goes through in about half a millisecond.
local CHECK, WORK = 1, 1000
-- A plain check runs at once. The first operation of any other kind, or the first fault, defines the rest.
local number_count, records, operations = 2, nil, nil
while position <= #input do
  local code, count, after = unpack_from('<BH', input, position)
  local done, result, next_position = false, nil, nil
  if code == CHECK then
    done, result, next_position = pcall(check, after, count, number_count, true)
  end
  if done then
    number_count, position = result, next_position
  else
    if not operations then
      operations, records = {}, {}
      -- include records.lua
      -- include faults.lua
      -- include tickets.lua
      -- include upkeep.lua
      -- include books.lua
    end
    local numbers_before = number_count
    position, work = after, { to_search = WORK, to_drop = WORK }
    if code ~= CHECK then
      done, result = pcall(operations[code], count)
    end
    if not done then
      position, number_count = after, numbers_before
      operations.abandon(code, count, result)
    end
  end
end

local KEYS, format = KEYS, string.format
for key = 1, #KEYS do
  local expires = expiries[key]
  if expires == true then
    call('SETRANGE', KEYS[key], '0', values[key])
  elseif expires and values[key] then
    call('PSETEX', KEYS[key], format('%d', (expires - ttl_origin) / 1000), values[key])
  elseif expires then
    call('DEL', KEYS[key])
  end
end

local reply = pack('<d' .. string.rep('d', number_count), number_count, unpack(numbers, 1, number_count))
return records and reply .. table.concat(records) or reply
