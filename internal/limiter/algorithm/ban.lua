-- A ban: the twin of ban.go. rule.more has the lengths of the bans, and then the key of the counter that it guards.
-- It is stored as 0, its expiry, the end of the last ban, the count of bans, when that is forgotten, and the strikes.

local HEAD, HEAD_SIZE, STRIKE_SIZE, DAY = '<I7I7I7I7I7', 35, 7, 24 * 3600 * 1000000
-- struck[key] is 1 from a strike until its detail is read, or 2 if that strike made the counter.
local struck = {}

local function read(key)
  local stored = values[key]
  if stored then
    local at, expires, ends, count, forgiven = unpack_from(HEAD, stored)
    if still_counts(key, #stored - #stored % STRIKE_SIZE, at, expires) then
      return ends, count, forgiven, expires
    end
  end
  return 0, 0, 0, 0
end

function step(_, key, need)
  local ends = read(key)
  return need > 0 and math.max(ends - clock, 0) or 0, 0, 0, 0, 0
end

function witness(rule, key, refused)
  local ends, count, forgiven, expires = read(key)
  if not refused[rule.more[#rule.more]] or ends > clock then
    return
  end
  local stored, first = values[key] or '', HEAD_SIZE + 1
  while first <= #stored and unpack_from('<I7', stored, first) + rule.period <= clock do
    first = first + STRIKE_SIZE
  end
  local strikes = string.sub(stored, first) .. pack('<I7', clock)
  struck[key], expires = expires == 0 and 2 or 1, math.max(expires, clock + rule.period)
  if #strikes >= rule.limit * STRIKE_SIZE then
    count = (forgiven > clock and count or 0) + 1
    local length = rule.more[math.min(count, #rule.more - 1)]
    ends, forgiven, strikes = clock + length, clock + 2 * length + DAY, ''
    expires = forgiven
  end
  values[key], expiries[key] = pack(HEAD, 0, expires, ends, count, forgiven) .. strikes, expires
end

function detail(_, key)
  local ends, count, _, expires = read(key)
  local strike = struck[key]
  struck[key] = nil
  return math.max(ends - clock, 0), count, strike and 1 or 0, strike or expires > 0 and 1 or 0
end
