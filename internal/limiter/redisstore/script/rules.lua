-- Reads the call's rules, and runs the Lua file of each algorithm that they use. That file defines:
--
--   step(rule, key, need, cost, mark, ticket), which does all that Go's Counter does, in this order:
--     1. If need is above 0, it finds the delay until need fits. need is never above Rule.MaxCost.
--     2. If cost is above 0 and the delay is not above rule.max_wait, it charges as much of cost as
--        rule.max_usage leaves room for. If cost is below 0, it refunds that much of the charge with this mark.
--     3. It returns the delay, the usage rounded up, the time until there is none, the amount charged, and
--        the charge's mark. The last two are used only after a charge.
--   holds(key, ticket), only if the algorithm TakesTicket: whether the ticket has a slot.
--   audit(rule, key), optional: raises an error for damage in a part that step does not always read.
--   detail(rule, key), only if the algorithm has MoreSettings: the four numbers of a Detail and, after a charge
--     that has Parts, a list of their amounts and marks.
--   witness(rule, key, refused), only if its Counter is a Witness. refused has the keys of the claims that did not pass.
--   extras(), optional: a table of the functions that other operations need.
--
-- A rule has the limit, period and max_wait of Go's Rule, and first and second from the algorithm's
-- LuaSettings. rule.more has its MoreSettings, and then the claim's Other: its key or 0, or a visitor as three
-- numbers. The file can use `clock`, `call` (redis.call), `pack` and `unpack_from` (struct's), and
-- keeps its counters with what counters.lua defines.

-- A table that starts at its usual size is cheaper than one that grows.
local rules, algorithms = { false, false, false }, { false, false, false, false }
for i = 1, rule_count do
  local kind, flags, max_wait, limit, max_usage, period, first, second, after = unpack_from('<BBdddddd', input, position)
  local step = algorithms[kind]
  if not step then
    local holds, audit, detail, witness, extras
    if kind == 0 then
      -- include elsewhere.lua
    -- include algorithms
    end
    algorithms[kind] = step
    if holds or audit or detail then
      algorithms[step] = { holds = holds, audit = audit, detail = detail, witness = witness, extras = extras }
    end
  end
  position = after
  rules[i] = {
    step = step, enforced = flags % 2 == 1, max_wait = max_wait, limit = limit, max_usage = max_usage, period = period,
    first = first, second = second,
  }
  if flags > 1 then -- twice the count of further numbers
    local more = { unpack_from('<' .. string.rep('d', math.floor(flags / 2)), input, position) }
    rules[i].more, position = more, table.remove(more)
  end
end
