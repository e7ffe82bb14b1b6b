-- Fixed and calendar windows: the twin of window.go. A calendar has no period; `first` and `second` are
-- the ends of two of its cycles in a row.
local LAYOUT, SIZE = '<I7I7I6', 20
-- A calendar counter that has been copied to the database ends with the version of that copy.
local VERSIONED, VERSIONED_SIZE = '<I7I7I6I7', 27

-- The counter as load gives it; its fields are the usage and the version, which is 0 for none.
local function read(key)
  local stored = values[key]
  if stored and #stored == VERSIONED_SIZE then
    return load(key, VERSIONED, VERSIONED_SIZE)
  end
  local now, at, expires, used = load(key, LAYOUT, SIZE)
  return now, at, expires, used, 0
end

local function encode(now, expires, used, version)
  return pack(version > 0 and VERSIONED or LAYOUT, now, expires, used, version)
end
rule.read, rule.encode = read, encode -- for checkpoints

function rule.delay(key, need)
  local now, _, expires, used = read(key)
  return used + need <= limit and 0 or expires - now
end

function rule.charge(key, cost)
  local now, _, expires, used, version = read(key)
  if used + cost > ceiling then
    cost = used < ceiling and ceiling - used or 0
  end
  if cost == 0 then
    return used, used > 0 and expires - now or 0, 0, 0
  elseif expires > now then
    expiries[key] = expiries[key] or SAME_EXPIRY
  else
    expires = period > 0 and now - now % period + period or now < first and first or second
    expiries[key] = expires
  end
  values[key] = encode(now, expires, used + cost, version)
  return used + cost, expires - now, cost, expires
end

function rule.refund(key, amount, mark)
  local now, _, expires, used, version = read(key)
  if mark == expires and expires > now then
    values[key], expiries[key] = encode(now, expires, math.max(used - amount, 0), version), expires
  end
end
