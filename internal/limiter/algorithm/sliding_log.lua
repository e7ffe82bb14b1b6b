-- Sliding log: the twin of sliding_log.go. It is a Redis list, changed in place, because rewriting up to
-- 10,000 entries for each check would swamp replication. The first element is a header; the rest are
-- charges in order of time, one for each instant.
--
-- A log can be long, and Redis runs nothing else meanwhile, so every charge that is read comes out of
-- `work`.
local HEADER, HEADER_SIZE, ENTRY, FIRST_PAGE, LONG_PAGE = '<I7I7I6', 20, '<I7I6', 2, 256
local min, max, DAMAGED = math.min, math.max, 'the stored value is damaged'

local function entry_at(c, index)
  return unpack_from(ENTRY, call('LINDEX', c.key, index))
end

-- Iterates over the time and amount of each charge, oldest first.
local function charges(c)
  local page, from, i = {}, 1, 0
  return function()
    i = i + 1
    if i > #page then
      from, i = from + #page, 1
      page = call('LRANGE', c.key, from, from + min(max(from, FIRST_PAGE), LONG_PAGE) - 1)
    end
    if page[i] then
      return unpack_from(ENTRY, page[i])
    end
  end
end

-- The time of the newest charge that leaves no room, counting back from the present.
local function newest_beyond(c, room)
  local to = call('LLEN', c.key) - 1
  while to >= 1 do
    local page = call('LRANGE', c.key, max(to - min(room, LONG_PAGE), 1), to)
    for i = #page, 1, -1 do
      local at, amount = unpack_from(ENTRY, page[i])
      room = room - amount
      if room < 0 then
        return at
      end
    end
    to = to - #page
  end
  error(DAMAGED)
end

local function write_header(c)
  call('LSET', c.key, 0, pack(HEADER, c.at, c.expires, c.used))
end

local function write(c)
  if c.used == 0 then
    call('DEL', c.key)
    c.now, c.at, c.expires = clock, clock, clock
    return
  end
  c.at = c.now
  write_header(c)
  call('PEXPIRE', c.key, string.format('%d', (c.expires - ttl_origin) / 1000))
end

-- Drops the charges that have ended. If there is no time for all of them, the log is left c.unfinished.
local function prune(c)
  local ended = 0
  for at, amount in charges(c) do
    c.unfinished = at + c.period <= c.now and ended >= work.to_drop
    if at + c.period > c.now or c.unfinished then
      break
    end
    ended, c.used = ended + 1, c.used - amount
  end
  work.to_drop = work.to_drop - ended
  if ended > 0 then
    -- The last of them stays, to be overwritten as the header.
    call('LTRIM', c.key, ended, -1)
    write_header(c)
  end
end

local function find(c, wanted)
  local low, high = 1, call('LLEN', c.key) - 1
  while low <= high do
    local middle = math.floor((low + high) / 2)
    local at, amount = entry_at(c, middle)
    if at == wanted then
      return middle, amount
    elseif at < wanted then
      low = middle + 1
    else
      high = middle - 1
    end
  end
end

-- The header is read, and ended charges are dropped, once in a call. From then on, values[key] is a table.
local function open(key, period)
  if type(values[key]) == 'table' then
    return values[key]
  end
  local c = { key = KEYS[key], period = period, now = clock, at = clock, expires = clock, used = 0 }
  local header = call('LINDEX', c.key, 0)
  if header then
    c.at, c.expires, c.used = unpack_from(HEADER, header)
    assert(#header == HEADER_SIZE and c.at <= c.expires and c.expires < horizon, DAMAGED)
    c.now = max(c.at, clock)
    if c.expires > clock then
      prune(c)
      entry_at(c, -1) -- a charge may read it, and by then it is too late to fail
    else
      c.used = 0
      write(c)
    end
  end
  values[key] = c
  return c
end

-- Searches from the nearer end. If even that is too far, it takes every charge for 1, the least that it can
-- be. The time is then exact if all costs were 1, and otherwise one at which the check is sure to pass.
local function time_until_room(c, room)
  local excess = c.used - room
  if excess <= 0 then
    return 0
  end
  local length = call('LLEN', c.key) - 1
  local distance = min(excess, room + 1, length)
  if length == c.used or distance > max(work.to_search, FIRST_PAGE) then
    return entry_at(c, min(excess, length)) + c.period - c.now
  end
  work.to_search = work.to_search - distance
  if room < excess then
    return newest_beyond(c, room) + c.period - c.now
  end
  for at, amount in charges(c) do
    excess = excess - amount
    if excess <= 0 then
      return at + c.period - c.now
    end
  end
  error(DAMAGED)
end

function audit(rule, key)
  local c, sum = open(key, rule.period), 0
  for _, amount in charges(c) do
    sum = sum + amount
  end
  assert(sum == c.used, DAMAGED)
end

local function charge(c, amount)
  local expires = c.now + c.period
  if c.used == 0 then
    call('RPUSH', c.key, '', pack(ENTRY, c.now, amount))
  elseif c.expires == expires then
    local _, earlier = entry_at(c, -1)
    call('LSET', c.key, -1, pack(ENTRY, c.now, earlier + amount))
  else
    call('RPUSH', c.key, pack(ENTRY, c.now, amount))
  end
  c.used, c.expires = c.used + amount, expires
  write(c)
end

local function refund(c, amount, mark)
  local index, charged = find(c, mark)
  if not index then
    return
  end
  if amount < charged then
    call('LSET', c.key, index, pack(ENTRY, mark, charged - amount))
  else
    call('LREM', c.key, -1, pack(ENTRY, mark, charged))
  end
  c.used = c.used - min(amount, charged)
  if c.used > 0 then
    c.expires = entry_at(c, -1) + c.period
  end
  write(c)
end

function step(rule, key, need, cost, mark)
  local c = open(key, rule.period)
  work.unfinished = work.unfinished or c.unfinished
  local delay = need > 0 and not c.unfinished and time_until_room(c, rule.limit - need) or 0
  local amount = delay == 0 and max(min(cost, rule.max_usage - c.used), 0) or 0
  if amount > 0 then
    charge(c, amount)
  elseif cost < 0 then
    refund(c, -cost, mark)
  end
  return delay, c.used, c.expires - c.now, amount, c.now
end
