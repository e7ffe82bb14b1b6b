-- A calendar counter that an owner is billed by. Most checks find their cycle begun and stay within a plain limit,
-- and those are decided here, on the counter alone. All others go to spending.lua.

local books

function extras()
  books = books or define_books()
  return books
end

function detail(rule, key)
  return extras().detail(rule, key)
end

function step(rule, key, need, cost, mark)
  local stored = values[key]
  if stored and cost >= 0 and not rule.more and (#stored == 27 or #stored == 20) then
    local _, ends, used = unpack_from('<I7I7I6', stored)
    if clock < ends and ends < horizon then
      local refused = need > 0 and used + need > rule.limit
      if refused or cost == 0 then
        return refused and ends - clock or 0, used, used > 0 and ends - clock or 0, 0
      elseif used + cost <= rule.limit then
        values[key], expiries[key] = pack('<I7I7I6', clock, ends, used + cost) .. string.sub(stored, 21), expiries[key] or true
        return 0, used + cost, ends - clock, cost, ends
      end
    end
  end
  return extras().step(rule, key, need, cost, mark)
end
