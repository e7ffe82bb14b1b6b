
-- Checks. memory_operations.go has the twins of these and of the operations on tickets.

local CLAIM_SIZE = 12
-- These lists describe the claims of the current operation.
local claim_counter, claim_rule, claim_cost, claim_delay = {}, {}, {}, {}

local function decide(count)
  local allowed = true
  for i = 1, count do
    -- read_claim and counter_at, written out.
    local key, index, cost, after = unpack_from('<HHd', input, position)
    local rule = rules[index]
    local c = counters[key] or open(key, rule)
    position = after
    local need, delay = cost > 0 and cost or 1, 0
    if rule.role ~= FILL then
      delay = need > rule.max_cost and NEVER or rule.algorithm.delay(c, rule, need)
      if rule.role == ENFORCE and (delay == NEVER or delay > rule.max_wait) then
        allowed = false
      end
    end
    claim_counter[i], claim_rule[i], claim_cost[i], claim_delay[i] = c, rule, cost, delay
  end
  return allowed
end

local function charge(count, hold)
  local ticket, receipt = hold and KEYS[hold.key], hold and { count }
  for i = 1, count do
    local rule, delay = claim_rule[i], claim_delay[i]
    local amount, mark = NOT_CHARGED, 0
    if delay ~= NEVER and delay <= rule.max_wait then
      amount, mark = rule.algorithm.charge(claim_counter[i], rule, claim_cost[i], ticket)
    end
    if hold then
      receipt[2 * i], receipt[2 * i + 1] = amount, mark
    end
  end
  if hold then
    fulfil(hold, receipt)
  end
end

local function report(count)
  local n = number_count
  for i = 1, count do
    local rule = claim_rule[i]
    local used, reset = rule.algorithm.report(claim_counter[i], rule)
    numbers[n + 1] = claim_delay[i]
    numbers[n + 2] = used
    numbers[n + 3] = reset
    n = n + 3
  end
  number_count = n
end

-- Stores the figures just reported, each with the max_wait that they were judged by.
local function remember(count, once)
  local items, first = { count }, number_count - 3 * count
  for i = 1, count do
    items[#items + 1] = claim_rule[i].max_wait
    for n = first + 3 * i - 2, first + 3 * i do
      items[#items + 1] = numbers[n]
    end
  end
  fulfil(once, items)
end

local function check(count, dry_run, hold, once)
  if once and live_record(once.key, ANSWER_ITEM_SIZE) then
    position, reply[#reply + 1] = position + count * CLAIM_SIZE, values[once.key]
    return answer(REPLAYED)
  end
  local allowed = decide(count)
  local charged = allowed and not dry_run
  if charged then
    charge(count, hold)
  end
  answer(allowed and ALLOWED or REJECTED)
  report(count)
  if charged and once then
    remember(count, once)
  end
end

-- Any check but the plainest has these in front of its claims.
local function read_options()
  local dry_run = read_index() == 1
  local hold = read_request()
  return dry_run, hold, read_request()
end

operations[CHECK] = check
operations[CHECK_WITH_OPTIONS] = function(count)
  check(count, read_options())
end
