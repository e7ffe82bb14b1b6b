
-- Fixed and calendar windows. For a calendar, rule.first and rule.second end two cycles in a row.
define_algorithm[FIXED_WINDOW] = function()
  local LAYOUT, SIZE = '<I7I7I6', 20
  -- A counter that has been checkpointed ends with the version of its last reading.
  local VERSIONED, VERSIONED_SIZE = LAYOUT .. 'I7', SIZE + 7

  local function window_end(now, rule)
    if rule.kind == CALENDAR then
      return now < rule.first and rule.first or rule.second
    end
    return now - now % rule.period + rule.period
  end

  local window = {}
  algorithms[FIXED_WINDOW], algorithms[CALENDAR] = window, window

  function window.load(_, value)
    local at, expires, used, version = clock, clock, 0, 0
    if value and #value == SIZE then
      at, expires, used = unpack_from(LAYOUT, value)
    elseif value then
      assert(#value == VERSIONED_SIZE, DAMAGED)
      at, expires, used, version = unpack_from(VERSIONED, value)
    end
    return { now = max(at, clock), expires = expires, used = used, version = version, changed = false }
  end

  function window.encode(c)
    return pack(c.version > 0 and VERSIONED or LAYOUT, c.now, c.expires, c.used, c.version)
  end

  function window.delay(c, rule, need)
    return c.used + need <= rule.limit and 0 or c.expires - c.now
  end

  function window.report(c)
    return c.used, c.used > 0 and c.expires - c.now or 0
  end

  function window.charge(c, rule, cost)
    local amount = chargeable(rule, cost, c.used)
    if amount == 0 then
      return 0, 0
    end
    if c.expires == c.now then
      c.expires = window_end(c.now, rule)
    end
    c.used, c.changed = c.used + amount, true
    return amount, c.expires
  end

  function window.refund(c, _, amount, mark)
    if mark == c.expires then
      c.used, c.changed = max(c.used - amount, 0), true
    end
  end

  local function new_version(c, saved_version)
    c.version, c.changed = max(clock, c.version + 1, saved_version + 1), true
  end

  -- Gives a counter what it has lost of its checkpoint, and a new version if it then differs from it.
  -- One with no version began after a loss, and holds only what was charged since. One with an older
  -- version came from an old copy of Redis's data, and holds some of the same charges.
  function window.reconcile(c, used, expires, version)
    if c.version < version and expires > c.now then
      c.used = c.version == 0 and min(c.used + used, MAX_USED) or max(c.used, used)
      c.expires, c.version, c.changed = expires, version, true
    end
    if c.expires > c.now and (c.version ~= version or c.used ~= used or c.expires ~= expires) then
      new_version(c, version)
    end
  end

  -- Empties a counter but keeps it, since one that is gone would be taken for lost.
  function window.clear(c, _, expires, version)
    c.used, c.expires = 0, expires
    new_version(c, version)
  end
end
define_algorithm[CALENDAR] = define_algorithm[FIXED_WINDOW]
