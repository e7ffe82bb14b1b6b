-- Sliding window: the twin of sliding_window.go. Its cells are numbered from the epoch.
local cells = first
local COUNTS = string.rep('I6', cells)
local TIMES, TIMES_SIZE = '<I7I7', 14

-- These two split off whole periods first, because a time multiplied by the number of cells is too
-- large for a double.
local function cell_at(t)
  local rest = t % period * cells
  return (t - t % period) / period * cells + (rest - rest % period) / period
end

local function cell_start(cell)
  local rest = cell % cells * period
  return (cell - cell % cells) / cells * period + (rest + -rest % cells) / cells
end

-- Returns the time, the expiry, the counts from the oldest cell to the present one, and their sum.
local function read(key)
  local now, at, expires = load(key, TIMES, TIMES_SIZE + 6 * cells)
  local counts = values[key] and { unpack_from('<' .. COUNTS, values[key], TIMES_SIZE + 1) } or {}
  local gone, used = cell_at(now) - cell_at(at), 0
  for i = 1, cells do
    local count = i + gone <= cells and counts[i + gone] or 0
    counts[i], used = count, used + count
  end
  counts[cells + 1] = nil -- unpack_from ends with a position
  return now, expires, counts, used
end

-- Returns the new expiry: when the newest cell that is in use leaves the window.
local function write(key, now, counts)
  local last = cells
  while counts[last] == 0 do
    last = last - 1
  end
  local expires = math.max(now, cell_start(cell_at(now) + last))
  values[key], expiries[key] = expires > now and pack(TIMES .. COUNTS, now, expires, unpack(counts)), expires
  return expires
end

function rule.delay(key, need)
  local now, _, counts, used = read(key)
  local dropped = 0
  while used + need > limit do
    dropped = dropped + 1
    used = used - counts[dropped]
  end
  return dropped > 0 and cell_start(cell_at(now) + dropped) - now or 0
end

function rule.charge(key, cost)
  local now, expires, counts, used = read(key)
  cost = math.min(cost, ceiling - used)
  if cost <= 0 then
    return used, expires - now, 0, 0
  end
  counts[cells] = counts[cells] + cost
  return used + cost, write(key, now, counts) - now, cost, cell_at(now)
end

function rule.refund(key, amount, mark)
  local now, _, counts = read(key)
  local i = mark - cell_at(now) + cells
  if counts[i] then
    counts[i] = math.max(counts[i] - amount, 0)
  end
  write(key, now, counts)
end
