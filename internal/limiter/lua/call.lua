-- What the operations of one call share: its input and reply, and its counters and records. Each key is
-- read once, and each changed counter written once.

local input, position = ARGV[3], 1
local numbers, number_count, reply = { redis_clock, 1 }, 2, { false }
local rules, counters, stored_by = {}, {}, {}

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
      unpack_from(RULE_LAYOUT, ARGV[2], from)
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
