-- Resets, checkpoints, and the watch for lost data.

local RESET, RECONCILE, CLEAR, HEARTBEAT = 6, 7, 8, 9

operations[RESET] = function(count)
  for _ = 1, count do
    forget(read_index())
  end
end

-- Makes an operation that applies a checkpoint, the database's copy of a calendar counter, to each
-- counter. It answers with how each then stands.
local function with_checkpoints(apply)
  return function(count)
    for _ = 1, count do
      local key, rule, used = read_claim()
      local saved, c = { used = used }, { now = clock, expires = clock, used = 0, version = 0 }
      saved.expires, saved.version, position = unpack_from('<dd', input, position)
      heal(key, rule)
      if values[key] then
        -- window.lua has the layout. The padding reads as version 0 for a counter that has none.
        c.now, c.expires, c.used, c.version = unpack_from('<I7I7I6I7', values[key] .. string.rep('\0', 7))
        c.now = math.max(c.now, clock)
      end
      if apply(c, saved) then
        values[key], expiries[key] = c.expires > c.now and pack('<I7I7I6I7', c.now, c.expires, c.used, c.version), c.expires
      end
      answer(c.used)
      answer(c.expires)
      answer(c.version)
    end
  end
end

local function new_version(c, saved)
  c.version = math.max(clock, c.version + 1, saved.version + 1)
  return true
end

-- Gives a counter what it has lost of its checkpoint, and a new version if it then differs from it.
-- One with no version began after a loss, and holds only what was charged since. One with an older
-- version came from an old copy of Redis's data, and holds some of the same charges.
operations[RECONCILE] = with_checkpoints(function(c, saved)
  local restored = c.version < saved.version and saved.expires > c.now
  if restored then
    c.used = c.version == 0 and math.min(c.used + saved.used, 2 ^ 48 - 1) or math.max(c.used, saved.used)
    c.expires, c.version = saved.expires, saved.version
  end
  local differs = c.version ~= saved.version or c.used ~= saved.used or c.expires ~= saved.expires
  return c.expires > c.now and differs and new_version(c, saved) or restored
end)

-- Empties a counter but keeps it, since one that is gone would be taken for lost.
operations[CLEAR] = with_checkpoints(function(c, saved)
  c.used, c.expires = 0, saved.expires
  return new_version(c, saved)
end)

-- Counts its own calls, so that a count that has not grown shows a loss of data.
operations[HEARTBEAT] = function()
  local HOUR = 3600 * 1000000
  local key = read_index()
  local beats = (tonumber(values[key]) or 0) + 1
  store_record(key, string.format('%d', beats), clock + HOUR)
  answer(beats)
end
