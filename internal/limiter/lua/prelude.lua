-- The script is the files that redis_script.go lists, joined in that order. Times are microseconds.
-- Numbers are doubles, so every product is kept under 2^53. redis_operations.go writes the input:
--
--   ARGV[1]   a clock to use in place of Redis's, or 0; the deadline, in Redis's time
--   ARGV[2]   the rules
--   ARGV[3]   the operations, each a code, a count of items, and what its function reads
--   ARGV[4…]  memos
--
-- The reply is packed numbers, starting with Redis's time and whether the call was in time, followed
-- by any stored records that were asked for.

local call, pack, unpack_from, format = redis.call, struct.pack, struct.unpack, string.format
local min, max, ceil = math.min, math.max, math.ceil

local FOREVER = 100 * 365 * 24 * 3600 * 1000000
local DAMAGED = 'the stored value is damaged'
local MAX_USED = 2 ^ 48 - 1
local BUCKET, WARM_UP, FIXED_WINDOW, CALENDAR, SLIDING_WINDOW, SLIDING_LOG, CONCURRENCY = 1, 2, 3, 4, 5, 6, 7
local CHECK, CHECK_WITH_OPTIONS, RECEIPT, SETTLE, RENEW, RESET, RECONCILE, CLEAR, BEAT = 1, 2, 3, 4, 5, 6, 7, 8, 9
local ENFORCE, FILL = 0, 2
local RULE_LAYOUT, RULE_SIZE = '<BBddddddd', 58
local NEVER, NOT_CHARGED = -1, -1
local FAULT, REJECTED, ALLOWED, REPLAYED = -1, 0, 1, 2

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

local function pack_numbers(list)
  return pack('<' .. string.rep('d', #list), unpack(list))
end

-- A frozen Redis runs what it was sent when it thaws, long after the caller answered without it.
if redis_clock > deadline then
  return { pack('<dd', redis_clock, 0) }
end

local values = #KEYS > 0 and call('MGET', unpack(KEYS)) or {}

