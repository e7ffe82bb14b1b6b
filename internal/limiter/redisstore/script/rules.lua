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
--
-- A rule has the limit, period and max_wait of Go's Rule, and first and second from the algorithm's
-- LuaSettings. The file can use `clock`, `call` (redis.call), `pack` and `unpack_from` (struct's), and
-- keeps its counters with what counters.lua defines.

-- A table that starts at its usual size is cheaper than one that grows.
local rules, algorithms = { false, false, false }, { false, false, false, false }
for i = 1, rule_count do
  local kind, enforced, max_wait, limit, max_usage, period, first, second, after = unpack_from('<BBdddddd', input, position)
  local step = algorithms[kind]
  if not step then
    local holds, audit
    if kind == 0 then
      -- include elsewhere.lua
    -- include algorithms
    end
    algorithms[kind] = step
    if holds or audit then
      algorithms[step] = { holds = holds, audit = audit }
    end
  end
  position = after
  rules[i] = {
    step = step, enforced = enforced == 1, max_wait = max_wait, limit = limit, max_usage = max_usage, period = period,
    first = first, second = second,
  }
end
