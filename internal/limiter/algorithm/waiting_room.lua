-- A waiting room: the twin of waiting_room.go. It is two Redis sorted sets, changed in place. The first has each
-- visitor, inside or waiting, by when they lose their place. The second, with a + after its name, has the queue.
-- rule.first is a visitor's TTL and rule.second when the room opens. rule.more has the longest queue, and the visitor.

local OUTSIDE, INSIDE, QUEUED, TURNED_AWAY, EARLY = 0, 1, 2, 3, 4
local SECOND, LOTS, SHUFFLE = 1000000, 2 ^ 31 - 1, 1103515
local PLACE_KEPT, LONGEST_PAUSE = 50 * SECOND, 20 * SECOND
local format, min, max = string.format, math.min, math.max
local unfinished, arrived = {}, {}

local function visitor_of(rule)
  return pack('<I4I4I4', rule.more[2], rule.more[3], rule.more[4])
end

local function last_score(name)
  return tonumber(call('ZRANGE', name, -1, -1, 'WITHSCORES')[2]) or 0
end

-- Those who have gone are dropped once in a call, and a crowd of them over several calls.
local function drop_ended(key)
  local name = KEYS[key]
  if values[key] ~= true then
    local most = math.floor(work.to_drop / 2) + 1
    local ended = call('ZRANGEBYSCORE', name, '-inf', format('%d', clock), 'LIMIT', 0, most)
    if #ended > 0 then
      call('ZREM', name, unpack(ended))
      call('ZREM', name .. '+', unpack(ended))
    end
    if call('ZCARD', name) == 0 then
      call('DEL', name .. '+') -- what a reset has left
    end
    values[key], unfinished[key], work.to_drop = true, #ended == most, max(work.to_drop - 2 * #ended, 0)
  end
  work.unfinished = work.unfinished or unfinished[key]
end

-- Returns the visitor's place and position, how many wait, and whether the visitor is among either.
local function visit(rule, key)
  drop_ended(key)
  local name, who = KEYS[key], visitor_of(rule)
  local known, waiting = call('ZSCORE', name, who), call('ZCARD', name .. '+')
  local ahead = known and call('ZRANK', name .. '+', who)
  if known and not ahead then
    return INSIDE, 0, waiting, known
  elseif not known and waiting >= rule.more[1] then
    return TURNED_AWAY, 0, waiting, known
  elseif clock < rule.second then
    return EARLY, 0, waiting, known
  end
  return known and QUEUED or OUTSIDE, (ahead or waiting) + 1, waiting, known
end

local function keep(rule, key, length)
  local name = KEYS[key]
  arrived[key] = call('ZADD', name, format('%d', clock + length), visitor_of(rule)) == 1 or arrived[key]
  local life = format('%d', (last_score(name) - ttl_origin) / 1000)
  call('PEXPIRE', name, life)
  call('PEXPIRE', name .. '+', life)
end

local function leave(key, rule)
  call('ZREM', KEYS[key], visitor_of(rule))
  call('ZREM', KEYS[key] .. '+', visitor_of(rule))
end

function step(rule, key, need, cost)
  if cost < 0 then
    leave(key, rule)
  end
  local place, turn, waiting = visit(rule, key)
  local inside, delay = call('ZCARD', KEYS[key]) - waiting, 0
  if need > 0 and place ~= INSIDE then
    if place == TURNED_AWAY or place == EARLY then
      delay = place == EARLY and min(LONGEST_PAUSE, rule.second - clock) or LONGEST_PAUSE
    elseif turn > rule.limit - inside then
      delay = min(LONGEST_PAUSE, max(rule.first, SECOND), SECOND + SECOND * math.floor(5 * (turn - 1) / max(rule.limit, 1)))
    end
  end
  if delay > 0 or cost <= 0 or place == INSIDE then
    return delay, inside, 0, 0, 0
  end
  call('ZREM', KEYS[key] .. '+', visitor_of(rule))
  keep(rule, key, rule.first)
  return 0, inside + 1, 0, 1, 0
end

function witness(rule, key, refused)
  local place, _, _, known = visit(rule, key)
  if place == INSIDE then
    keep(rule, key, rule.first)
  elseif refused[key] and place ~= TURNED_AWAY then
    if not known then
      local queue = KEYS[key] .. '+'
      local order = place == EARLY and math.fmod(math.fmod(rule.more[2] + clock, LOTS) * SHUFFLE, LOTS) or max(clock, last_score(queue) + 1)
      call('ZADD', queue, format('%d', order), visitor_of(rule))
    end
    keep(rule, key, PLACE_KEPT)
  end
end

function detail(rule, key)
  local place, turn, waiting, known = visit(rule, key)
  local presence = arrived[key] and 2 or known and 1 or 0
  arrived[key] = nil
  return place, turn, waiting, presence
end

function extras()
  return { restart = leave }
end
