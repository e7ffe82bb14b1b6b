-- A check: the twin of memstore/check.go.

-- A claim is a key, a rule, what must fit, and what to charge. A need of 0 always fits, and one of NEVER cannot.
local CLAIM = '<HHdd'
local claim_key, claim_rule, claim_cost = {}, {}, {}

-- Asks every counter first, and charges them only if all that are enforced agree. It answers with the
-- outcome, each claim's delay, and then each claim's usage and reset time. If `charges` is a list, it gets
-- each claim's amount and mark. Returns whether the check was charged.
local function check(count, dry_run, ticket, charges)
  local allowed, at, outcome_at = true, position, number_count + 1
  numbers[outcome_at] = ALLOWED
  for i = 1, count do
    local key, index, need, cost, after = unpack_from(CLAIM, input, at)
    local rule, delay = rules[index], need
    if need > 0 then
      delay = rule.delay(key, need)
    else
      rule.charge(key, 0) -- finds a damaged counter while nothing has been charged yet
    end
    if delay ~= 0 and (delay == NEVER or delay > rule.max_wait) then
      allowed, cost = allowed and not rule.enforced, NOT_CHARGED
    end
    claim_key[i], claim_rule[i], claim_cost[i], numbers[outcome_at + i], at = key, rule, cost, delay, after
  end

  local charging, n = allowed and not dry_run, outcome_at + count
  for i = 1, count do
    local cost = claim_cost[i]
    local used, reset, amount, mark = claim_rule[i].charge(claim_key[i], charging and cost > 0 and cost or 0, ticket)
    numbers[n + 1] = used
    numbers[n + 2] = reset
    n = n + 2
    if charges then
      charges[#charges + 1] = cost == NOT_CHARGED and NOT_CHARGED or amount
      charges[#charges + 1] = mark
    end
  end
  numbers[outcome_at], number_count, position = allowed and ALLOWED or REJECTED, n, at
  return charging
end
