
-- The driver runs a list of operations in order. It reads each key once and writes each changed
-- counter once. memory_operations.go is its twin, and redis_operations.go writes its input:
--
--   ARGV[1]   a clock to use in place of Redis's, or 0; the deadline, in Redis's time
--   ARGV[2]   the rules
--   ARGV[3]   the operations, each a code, a count of items, and what its function below reads
--   ARGV[4…]  memos
--
-- The reply is packed numbers, starting with Redis's time and whether the call was in time, followed
-- by any stored records that were asked for.

-- A frozen Redis runs what it was sent when it thaws, long after the caller answered without it.
if redis_clock > deadline then
  return { pack('<dd', redis_clock, 0) }
end

local NEVER, NOT_CHARGED = -1, -1
local FAULT, REJECTED, ALLOWED, REPLAYED = -1, 0, 1, 2

local input, position = ARGV[3], 1
local numbers, number_count, reply = { redis_clock, 1 }, 2, { false }
local values = #KEYS > 0 and call('MGET', unpack(KEYS)) or {}
local rules, counters, stored_by = {}, {}, {}

local function pack_numbers(list)
  return pack('<' .. string.rep('d', #list), unpack(list))
end

local function answer(number)
  number_count = number_count + 1
  numbers[number_count] = number
end

local function read_index()
  local index
  index, position = unpack_from('<H', input, position)
  return index
end

local function read_rules()
  local from = 1
  while from <= #ARGV[2] do
    local kind, role, limit, capacity, max_cost, period, max_wait, first, second
    kind, role, limit, capacity, max_cost, period, max_wait, first, second, from =
      unpack_from('<BBddddddd', ARGV[2], from)
    rules[#rules + 1] = {
      kind = kind, algorithm = algorithms[kind], role = role, limit = limit, capacity = capacity,
      ceiling = role == FILL and capacity or MAX_USED, max_cost = max_cost, period = period,
      max_wait = max_wait, first = first, second = second,
    }
  end
end

-- Counters

local function open(key, rule)
  local algorithm, value = rule.algorithm, values[key]
  local c = algorithm.load(KEYS[key], value, rule)
  if value then
    local expires = c.expires
    if expires <= clock then
      c = algorithm.load(KEYS[key], false, rule)
      c.changed = true
    elseif expires > horizon or expires < c.now then
      error(DAMAGED)
    end
  end
  counters[key], stored_by[key] = c, algorithm
  return c
end

local function counter_at(key, rule)
  return counters[key] or open(key, rule)
end

local function read_claim()
  local key, rule, cost
  key, rule, cost, position = unpack_from('<HHd', input, position)
  return key, rules[rule], cost
end

local function forget(key)
  call('DEL', KEYS[key])
  values[key], counters[key] = false, nil
end

local function store_counters()
  for key = 1, #KEYS do
    local c = counters[key]
    if c and c.changed then
      if c.expires > c.now then
        call('SET', KEYS[key], stored_by[key].encode(c), 'PX', ttl_until(c.expires))
      else
        call('DEL', KEYS[key])
      end
    end
  end
end

-- Faults. Something else has written to one of our keys, or the script has a bug.

-- These say that Redis takes no writes, which is an outage and no fault of one operation.
local REFUSALS = { 'OOM ', 'READONLY', 'MISCONF', 'NOREPLICAS', 'NOPERM', 'ACL', 'user executing the script' }

local function raise_if_refusal(failure)
  local text = type(failure) == 'table' and failure.err or tostring(failure)
  for _, refusal in ipairs(REFUSALS) do
    if string.find(text, refusal, 1, true) then
      error(failure, 0)
    end
  end
  return text
end

local function audit(key, rule)
  local c = counter_at(key, rule)
  if rule.algorithm.audit then
    rule.algorithm.audit(c)
  end
end

-- Deletes a counter only if it is itself shown to be damaged.
local function heal(key, rule)
  local sound, failure = pcall(audit, key, rule)
  if not sound then
    redis.log(redis.LOG_WARNING, 'Headgate drops the damaged counter ' .. KEYS[key] .. ': ' .. raise_if_refusal(failure))
    forget(key)
  end
end

-- Records: tickets and idempotent answers. Each is its expiry, a count of items, their numbers, a memo.

local TICKET_ITEM_SIZE, ANSWER_ITEM_SIZE = 16, 32

local function is_live(record, item_size)
  if #record < 16 then
    return false
  end
  local expires, count = unpack_from('<dd', record)
  return expires > clock and expires < horizon and count >= 0 and 16 + count * item_size <= #record
end

-- A damaged record counts as one that has ended.
local function live_record(key, item_size)
  if values[key] and not is_live(values[key], item_size) then
    forget(key)
  end
  return values[key]
end

local function store_record(key, expires, body)
  values[key] = pack('<d', expires) .. body
  call('SET', KEYS[key], values[key], 'PX', ttl_until(expires))
end

-- Reads a check's request for a record, if it makes one.
local function read_request()
  local key = read_index()
  if key == 0 then
    return nil
  end
  local ttl, memo
  ttl, memo, position = unpack_from('<dH', input, position)
  return { key = key, ttl = ttl, memo = ARGV[3 + memo] }
end

local function fulfil(request, items)
  store_record(request.key, clock + request.ttl, pack_numbers(items) .. request.memo)
end

-- Checks. These lists describe the claims of the current one.

local CLAIM_SIZE = 12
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

local function check_with_options(count)
  check(count, read_options())
end

-- Tickets

local CORRECTION_SIZE = CLAIM_SIZE + 8

-- A damaged counter starts afresh here, so that it cannot keep a ticket from being settled.
local function read_correction()
  local key, rule, cost = read_claim()
  local mark
  mark, position = unpack_from('<d', input, position)
  if not pcall(counter_at, key, rule) then
    heal(key, rule)
  end
  return counter_at(key, rule), rule, cost, mark, key
end

local function receipt()
  local record = live_record(read_index(), TICKET_ITEM_SIZE)
  if record then
    reply[#reply + 1] = record
  end
  answer(record and 1 or 0)
end

-- Wraps an operation on a ticket, which does nothing if the ticket has ended.
local function on_ticket(operation)
  return function(count)
    local key = read_index()
    local after = position + count * CORRECTION_SIZE
    answer(live_record(key, TICKET_ITEM_SIZE) and operation(count, key) and 1 or 0)
    position = after
  end
end

local function settle(count, key)
  for _ = 1, count do
    local c, rule, difference, mark, counter_key = read_correction()
    if difference > 0 then
      rule.algorithm.charge(c, rule, difference, KEYS[key])
    else
      -- The corrections before this one stand, so the ticket must end whatever happens here.
      local refunded, failure = pcall(rule.algorithm.refund, c, rule, -difference, mark, KEYS[key])
      if not refunded then
        raise_if_refusal(failure)
        heal(counter_key, rule)
      end
    end
    -- Later operations of this call must find an emptied counter gone, as the next call would.
    if c.changed and c.expires <= c.now then
      forget(counter_key)
    end
  end
  forget(key)
  return true
end

local function renew(count, key)
  local slots, expires = algorithms[CONCURRENCY], unpack_from('<d', values[key])
  for i = 1, count do
    claim_counter[i], claim_rule[i] = read_correction()
    if not slots.holds(claim_counter[i], KEYS[key]) then
      return false
    end
  end
  for i = 1, count do
    slots.take(claim_counter[i], claim_rule[i], KEYS[key])
    expires = max(expires, clock + claim_rule[i].first)
  end
  store_record(key, expires, string.sub(values[key], 9))
  return true
end

local function reset(count)
  for _ = 1, count do
    forget(read_index())
  end
end

-- Checkpoints

local ANY_CALENDAR = { algorithm = algorithms[CALENDAR] }

-- Makes an operation that applies a checkpoint to each counter, and answers with how it then stands.
local function with_checkpoints(apply)
  return function(count)
    for _ = 1, count do
      local key, used, expires, version
      key, used, expires, version, position = unpack_from('<Hddd', input, position)
      heal(key, ANY_CALENDAR)
      local c = counter_at(key, ANY_CALENDAR)
      apply(c, used, expires, version)
      answer(c.used)
      answer(c.expires)
      answer(c.version)
    end
  end
end

-- Counts its own calls, so that a count that has not grown shows a loss of data.
local function beat()
  local HOUR = 3600 * 1000000
  local key = read_index()
  local beats = (tonumber(values[key]) or 0) + 1
  call('SET', KEYS[key], format('%d', beats), 'PX', ttl_until(clock + HOUR))
  answer(beats)
end

-- The run

local operations = {
  check, check_with_options, receipt, on_ticket(settle), on_ticket(renew), reset,
  with_checkpoints(ANY_CALENDAR.algorithm.reconcile), with_checkpoints(ANY_CALENDAR.algorithm.clear), beat,
}

-- Where the current operation starts, in the input and in the reply.
local started_at, numbers_before

local function run()
  while position <= #input do
    started_at, numbers_before = position, number_count
    local code, count
    code, count, position = unpack_from('<BH', input, position)
    operations[code](count)
  end
end

-- Answers a check that has failed, and moves past it. Counters are all read before any is charged, so
-- a damaged one leaves the others as they were. The other operations heal as they go.
local function abandon(failure)
  local code, count
  code, count, position = unpack_from('<BH', input, started_at)
  if operations[code] == check_with_options then
    read_options()
  elseif operations[code] ~= check then
    error(failure, 0)
  end
  for _ = 1, count do
    heal(read_claim())
  end
  for n = numbers_before + 1, number_count do
    numbers[n] = nil
  end
  number_count = numbers_before
  answer(FAULT)
end

read_rules()
repeat
  local finished, failure = pcall(run)
  if not finished then
    raise_if_refusal(failure)
    abandon(failure)
  end
until finished
store_counters()

reply[1] = pack_numbers(numbers)
return reply
