-- Sliding window: the twin of sliding_window.go. It has rule.first cells, which are numbered from the epoch.

-- These two split off whole periods first, because a time multiplied by the number of cells is too
-- large for a double.
local function cell_at(t, cells, period)
  local rest = t % period * cells
  return (t - t % period) / period * cells + (rest - rest % period) / period
end

local function cell_start(cell, cells, period)
  local rest = cell % cells * period
  return (cell - cell % cells) / cells * period + (rest + -rest % cells) / cells
end

function step(rule, key, need, cost, mark)
  local cells, period = rule.first, rule.period
  local layout = '<I7I7' .. string.rep('I6', cells)
  local stored = values[key] and { unpack_from(layout, values[key]) }
  if not stored or not still_counts(key, 14 + 6 * cells, stored[1], stored[2]) then
    stored = { clock, clock }
  end
  local now, expires = math.max(stored[1], clock), stored[2]
  local cell = cell_at(now, cells, period)
  -- counts runs from the oldest cell to the present one.
  local counts, used, gone = {}, 0, cell - cell_at(stored[1], cells, period)
  for i = 1, cells do
    local count = i + gone <= cells and stored[2 + i + gone] or 0
    counts[i], used = count, used + count
  end

  local kept, dropped = used, 0
  while need > 0 and kept + need > rule.limit do
    dropped = dropped + 1
    kept = kept - counts[dropped]
  end
  if dropped > 0 then
    return cell_start(cell + dropped, cells, period) - now, used, expires - now, 0
  end

  local i = cost < 0 and mark - cell + cells or cells
  local amount = cost < 0 and math.max(cost, -(counts[i] or 0)) or math.max(math.min(cost, rule.max_usage - used), 0)
  if amount ~= 0 or cost < 0 then
    counts[i] = counts[i] and counts[i] + amount
    local last = cells
    while counts[last] == 0 do
      last = last - 1
    end
    expires = math.max(now, cell_start(cell + last, cells, period))
    values[key], expiries[key] = expires > now and pack(layout, now, expires, unpack(counts, 1, cells)), expires
  end
  return 0, used + amount, expires - now, amount, cell
end
