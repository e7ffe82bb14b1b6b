-- A check: the twin of memstore/check.go.

local numbers = { redis_clock, 1, 0, 0, 0, 0, 0, 0, 0 }
-- before[1] to before[noted] are the present check's undo log: each claim's key, and the value and expiry
-- that it had.
local before = { false, false, false, false, false, false, false, false, false }
local noted = 0

-- Decides the claims that start at `from`, and answers after numbers[n]: the outcome, and for each claim
-- its usage and reset time. A claim with a delay has -1-usage instead, and the delay as a third number.
-- Returns the place of the last number, where the claims end, and whether they were charged.
--
-- Most checks pass, so with `charging` each claim is charged as it comes. That changes only `values`. If
-- an enforced claim then refuses, the counters are put back and read again.
local function check(from, count, n, charging, ticket, charges)
  local numbers, before, outcome_at, at, allowed = numbers, before, n + 1, from, true
  n = outcome_at
  numbers[n] = 1
  for i = 3, 3 * count, 3 do
    -- A need of 0 always fits, and one of -1 never does.
    local key, index, need, cost, after = unpack_from('<HHdd', input, at)
    local rule = rules[index]
    before[i - 2], before[i - 1], before[i] = key, values[key], expiries[key] or false
    noted, at = i, after
    local delay, used, reset, amount, mark = rule.step(rule, key, need, charging and need >= 0 and cost or 0, 0, ticket)
    if delay == 0 and need >= 0 then
      numbers[n + 1] = used
      n = n + 2
      numbers[n] = reset
    else
      numbers[n + 1], numbers[n + 2], numbers[n + 3], n = -1 - used, reset, need < 0 and -1 or delay, n + 3
      if need < 0 or delay > rule.max_wait then
        allowed, amount = allowed and not rule.enforced, -1
      end
    end
    if charges then
      charges[#charges + 1] = amount
      charges[#charges + 1] = amount > 0 and mark or 0
    end
  end
  if allowed then
    return n, at, charging
  elseif charging then
    for i = 3, 3 * count, 3 do
      values[before[i - 2]], expiries[before[i - 2]] = before[i - 1], before[i]
    end
    return check(from, count, outcome_at - 1, false)
  end
  numbers[outcome_at] = 0
  return n, at, false
end
