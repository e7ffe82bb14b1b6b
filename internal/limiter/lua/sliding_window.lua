
-- Sliding window of rule.first cells. c.counts runs from the oldest cell to c.cell, the current one.
define_algorithm[SLIDING_WINDOW] = function()
  local function cell_at(t, rule)
    return floor_div(t, rule.period) * rule.first + floor_div(t % rule.period * rule.first, rule.period)
  end

  local function cell_start(cell, rule)
    return floor_div(cell, rule.first) * rule.period + ceil_div(cell % rule.first * rule.period, rule.first)
  end

  local function layout(cells)
    return '<I7I7' .. string.rep('I6', cells)
  end

  -- Changes one cell, if it is still inside the window.
  local function add(c, rule, cell, amount)
    local counts = c.counts
    local i = cell - c.cell + #counts
    if counts[i] then
      amount = max(amount, -counts[i])
      counts[i], c.used = counts[i] + amount, c.used + amount
    end
    local last = #counts
    while counts[last] == 0 do
      last = last - 1
    end
    c.expires, c.changed = max(c.now, cell_start(c.cell + last, rule)), true
  end

  local sliding = {}
  algorithms[SLIDING_WINDOW] = sliding

  function sliding.load(_, value, rule)
    local cells = rule.first
    assert(not value or #value == 14 + 6 * cells, DAMAGED)
    local stored = value and { unpack_from(layout(cells), value) } or { clock, clock }
    local now = max(stored[1], clock)
    local c = { now = now, cell = cell_at(now, rule), expires = stored[2], used = 0, counts = {}, changed = false }
    local gone = c.cell - cell_at(stored[1], rule)
    for i = 1, cells do
      local count = i + gone <= cells and stored[2 + i + gone] or 0
      c.counts[i], c.used = count, c.used + count
    end
    return c
  end

  function sliding.encode(c)
    return pack(layout(#c.counts), c.now, c.expires, unpack(c.counts))
  end

  function sliding.delay(c, rule, need)
    local used, dropped = c.used, 0
    while used + need > rule.limit do
      dropped = dropped + 1
      used = used - c.counts[dropped]
    end
    return dropped > 0 and cell_start(c.cell + dropped, rule) - c.now or 0
  end

  function sliding.report(c)
    return c.used, c.expires - c.now
  end

  function sliding.charge(c, rule, cost)
    local amount = chargeable(rule, cost, c.used)
    if amount == 0 then
      return 0, 0
    end
    add(c, rule, c.cell, amount)
    return amount, c.cell
  end

  function sliding.refund(c, rule, amount, mark)
    add(c, rule, mark, -amount)
  end
end
