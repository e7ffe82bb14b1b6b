-- Fixed and calendar windows: the twin of window.go. A calendar has no period; rule.first and rule.second
-- are the ends of two of its cycles in a row.
--
-- The stored counter is its last write, its end and its usage. One that has been copied to the database
-- has the version of that copy too, which script/upkeep.lua writes and this file carries along.
function step(rule, key, need, cost, mark)
  local stored, now = values[key], clock
  local expires, used, version = now, 0, nil
  if stored then
    local size = #stored == 27 and 27 or 20
    local at, stored_end, stored_used, stored_version = unpack_from(size == 27 and '<I7I7I6I7' or '<I7I7I6', stored)
    -- The first four tests spare a sound, live counter the call.
    if #stored == size and at <= now and now < stored_end and stored_end < horizon or still_counts(key, size, at, stored_end) then
      now, expires, used, version = at > now and at or now, stored_end, stored_used, size == 27 and stored_version
    end
  end

  local delay = 0
  if used + need > rule.limit and need > 0 then
    delay, cost = expires - now, 0
  elseif cost < 0 then
    cost = mark == expires and math.max(cost, -used) or 0
  elseif used + cost > rule.max_usage then
    cost = math.max(rule.max_usage - used, 0)
  end
  if cost == 0 then
    return delay, used, used > 0 and expires - now or 0, 0
  end

  if expires == now then
    local period = rule.period
    expires = period > 0 and now - now % period + period or now < rule.first and rule.first or rule.second
    expiries[key] = expires
  elseif not expiries[key] then
    expiries[key] = true
  end
  used = used + cost
  values[key] = pack(version and '<I7I7I6I7' or '<I7I7I6', now, expires, used, version)
  return 0, used, expires - now, cost, expires
end
