-- A circuit breaker: the twin of breaker.go. rule.first is a probe's TTL and rule.second the time that it stays open.
-- rule.more has the fewest calls, and the shares of failed and of slow calls.
-- It is stored as HEAD, the deadline of each probe, and the cells, which stay packed until a result is counted.

local HEAD, HEAD_SIZE, CELL, CELL_SIZE, CELLS = '<I7I7I7I7HH', 32, '<I7I5I5I5', 22, 20
local CLOSED, OPEN, HALF_OPEN, ABANDONED, COMPLETED = 0, 1, 2, 1, 2
local SECOND, DAY = 1000000, 24 * 3600 * 1000000

local function read(key)
  local c, stored = { expires = 0, open_until = 0, closed_at = 0, passed = 0, probes = {}, cells = '' }, values[key]
  if stored then
    local at, expires, open_until, closed_at, passed, probes = unpack_from(HEAD, stored)
    local cells = string.sub(stored, HEAD_SIZE + 7 * probes + 1)
    if still_counts(key, HEAD_SIZE + 7 * probes + #cells - #cells % CELL_SIZE, at, expires) then
      c.expires, c.open_until, c.closed_at, c.passed, c.cells = expires, open_until, closed_at, passed, cells
      for i = 0, probes - 1 do
        local deadline = unpack_from('<I7', stored, HEAD_SIZE + 7 * i + 1)
        c.probes[#c.probes + 1] = deadline > clock and deadline or nil
      end
    end
  end
  return c
end

local function write(key, c, expires)
  c.expires = math.max(c.expires, expires)
  local head = pack(HEAD .. string.rep('I7', #c.probes), 0, c.expires, c.open_until, c.closed_at, c.passed, #c.probes, unpack(c.probes))
  values[key], expiries[key] = head .. c.cells, c.expires
end

local function state_of(c)
  return c.open_until == 0 and CLOSED or clock < c.open_until and OPEN or HALF_OPEN
end

local function open(rule, key, c)
  c.open_until, c.passed, c.probes, c.cells = clock + rule.second, 0, {}, ''
  write(key, c, c.open_until + DAY)
end

local function end_probe(rule, key, c, deadline, result)
  for i, own in ipairs(c.probes) do
    if own == deadline then
      table.remove(c.probes, i)
      if result > COMPLETED then
        return open(rule, key, c)
      elseif result == COMPLETED and c.passed + 1 >= rule.limit then
        c.open_until, c.closed_at, c.passed, c.probes = 0, clock, 0, {}
      elseif result == COMPLETED then
        c.passed = c.passed + 1
      end
      return write(key, c, 0)
    end
  end
end

local function count(rule, key, c, faults)
  local kept, last = {}, { clock, 0, 0, 0 }
  local calls, failed, slow = 1, faults % 2, math.floor(faults / 2)
  for at = 1, #c.cells, CELL_SIZE do
    local cell = { unpack_from(CELL, c.cells, at) }
    if cell[1] + rule.period > clock then
      calls, failed, slow = calls + cell[2], failed + cell[3], slow + cell[4]
      if at + CELL_SIZE > #c.cells and (clock - cell[1]) * CELLS < rule.period then
        last = cell
      else
        kept[#kept + 1] = string.sub(c.cells, at, at + CELL_SIZE - 1)
      end
    end
  end
  c.cells = table.concat(kept) .. pack(CELL, last[1], last[2] + 1, last[3] + faults % 2, last[4] + math.floor(faults / 2))
  write(key, c, clock + rule.period)
  local fewest, error_share, slow_share = unpack(rule.more)
  if calls >= fewest and (error_share > 0 and failed * 1e6 >= error_share * calls or slow_share > 0 and slow * 1e6 >= slow_share * calls) then
    open(rule, key, c)
  end
end

function step(rule, key, need, cost, mark)
  local c, delay, amount = read(key), 0, 0
  local state = state_of(c)
  local has_probe = state == HALF_OPEN and (c.passed + #c.probes < rule.limit or #c.probes == 0)
  if need > 0 and state ~= CLOSED and not has_probe then
    delay = state == OPEN and c.open_until - clock or SECOND
  elseif cost > 0 and state == CLOSED then
    amount, mark = ABANDONED, clock
  elseif cost > 0 and has_probe then
    amount, mark, c.probes[#c.probes + 1] = ABANDONED, -(clock + rule.first), clock + rule.first
    write(key, c, clock + rule.first + DAY)
  elseif cost < 0 and mark < 0 then
    end_probe(rule, key, c, -mark, -cost)
  elseif -cost >= COMPLETED and state == CLOSED and mark >= c.closed_at then
    count(rule, key, c, -cost - COMPLETED)
  end
  if state_of(c) == OPEN then
    return delay, rule.limit, c.open_until - clock, 0, 0
  end
  return delay, c.passed + #c.probes, 0, amount, mark
end

function detail(_, key)
  local c = read(key)
  return state_of(c), 0, 0, c.expires > 0 and 1 or 0
end
