-- What an algorithm has to work with.

-- No time that the script stores is later than this.
local horizon = clock + 200 * 365 * 24 * 3600 * 1000000

-- values[key] is the string that Redis has, or false. To change a counter, an algorithm sets values[key] to
-- the new string, or to false for none, and expiries[key] to the time at which it will be whole again.
-- If that time and the string's length stay as Redis has them, `true` in its place spares Redis some work.
local values, expiries = #KEYS > 0 and call('MGET', unpack(KEYS)) or {}, { false, false, false }

-- Every stored counter starts with its last write and its expiry, packed as '<I7I7'. This takes those two and
-- the size that the string should have. It raises an error for a damaged counter, and drops one that has expired.
local function still_counts(key, size, at, expires)
  if #values[key] ~= size or expires > horizon or expires > clock and expires < at then
    error('the stored value is damaged')
  elseif expires <= clock then
    values[key], expiries[key] = false, expires
  end
  return expires > clock
end

-- The stored time decides when a counter has expired. Redis's own expiry only frees the memory, so it is
-- counted from a little earlier, or much earlier under a test's clock. It is passed as text, because some
-- versions of Redis would write a round number with an exponent.
local ttl_origin = clock - (fixed_clock > 0 and 3600000000 or 100000)

-- For an algorithm that is InPlace: how many more elements of lists and sets the present operation may go
-- through, work.to_search for a retry time and work.to_drop because they have ended. If more have ended, it
-- drops those that it can and sets work.unfinished. The check then charges nothing, and the node sends it again.
local work
