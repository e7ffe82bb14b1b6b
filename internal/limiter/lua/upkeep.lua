
-- Resets, checkpoints, and the watch for lost data.
local function define_upkeep()
  local function reset(count)
    for _ = 1, count do
      forget(read_index())
    end
  end

  local ANY_CALENDAR = { algorithm = algorithms[CALENDAR] }

  -- Makes an operation that applies a checkpoint to each counter, and answers with how it then stands.
  local function with_checkpoints(apply)
    return function(count)
      for _ = 1, count do
        local key, used, expires, version
        key, used, expires, version, position = unpack_from('<Hddd', input, position)
        heal(key, ANY_CALENDAR)
        local c = counter_at(key, ANY_CALENDAR)
        apply(c, used, expires, version)
        answer(c.used)
        answer(c.expires)
        answer(c.version)
      end
    end
  end

  -- Counts its own calls, so that a count that has not grown shows a loss of data.
  local function beat()
    local HOUR = 3600 * 1000000
    local key = read_index()
    local beats = (tonumber(values[key]) or 0) + 1
    call('SET', KEYS[key], format('%d', beats), 'PX', ttl_until(clock + HOUR))
    answer(beats)
  end

  operations[RESET], operations[BEAT] = reset, beat
  operations[RECONCILE] = with_checkpoints(ANY_CALENDAR.algorithm.reconcile)
  operations[CLEAR] = with_checkpoints(ANY_CALENDAR.algorithm.clear)
end
define_operation[RESET], define_operation[BEAT] = define_upkeep, define_upkeep
define_operation[RECONCILE], define_operation[CLEAR] = define_upkeep, define_upkeep
