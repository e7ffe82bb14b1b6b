-- Records are tickets, and the answers that idempotency keys repeat. Each is stored as its expiry, a count
-- of claims, some numbers for each claim, and a memo.

local CHECK_WITH_OPTIONS, REPLAYED, CLAIM_SIZE = 2, 2, 20
local TICKET_ITEM_SIZE, ANSWER_ITEM_SIZE = 16, 32
-- In place of an expiry, this marks what is left of a ticket that has been settled.
local SETTLED = 0

local function answer(number)
  number_count = number_count + 1
  numbers[number_count] = number
end

local function read_index()
  local index
  index, position = unpack_from('<H', input, position)
  return index
end

local function forget(key)
  call('DEL', KEYS[key])
  values[key], expiries[key] = false, nil
end

-- Returns a record and whether it is live. One that has expired or is damaged is deleted.
local function record_at(key, item_size)
  local record = values[key]
  if record and #record >= 16 then
    local expires, count = unpack_from('<dd', record)
    if count >= 0 and 16 + count * item_size <= #record and (expires > clock and expires < horizon or expires == SETTLED) then
      return record, expires ~= SETTLED
    end
  end
  if record then
    forget(key)
  end
  return false, false
end

local function store_record(key, record, expires)
  values[key] = record
  call('SET', KEYS[key], record, 'PX', ttl_until(expires))
end

-- Reads a request to store a record, or gives nil if there is none.
local function read_request()
  local key = read_index()
  if key == 0 then
    return nil
  end
  local ttl, memo
  ttl, memo, position = unpack_from('<dH', input, position)
  return { key = key, expires = clock + ttl, memo = ARGV[2 + memo] }
end

local function fulfil(request, count, items)
  local head = pack('<dd' .. string.rep('d', #items), request.expires, count, unpack(items))
  store_record(request.key, head .. request.memo, request.expires)
end

-- The figures of the check just answered: for each claim its max_wait, delay, usage and reset time.
local function last_answer(count)
  local items, delays, reports = {}, number_count - 3 * count, number_count - 2 * count
  for i = 1, count do
    items[4 * i - 3] = claim_rule[i].max_wait
    items[4 * i - 2] = numbers[delays + i]
    items[4 * i - 1] = numbers[reports + 2 * i - 1]
    items[4 * i] = numbers[reports + 2 * i]
  end
  return items
end

-- A dry run, or a check with a ticket or an idempotency key, has these in front of its claims.
local function read_options()
  local dry_run = read_index() == 1
  local ticket = read_request()
  return dry_run, ticket, read_request()
end

operations[CHECK_WITH_OPTIONS] = function(count)
  local dry_run, ticket, idempotency = read_options()
  if idempotency and select(2, record_at(idempotency.key, ANSWER_ITEM_SIZE)) then
    position, reply[#reply + 1] = position + count * CLAIM_SIZE, values[idempotency.key]
    return answer(REPLAYED)
  end
  local charges = ticket and {}
  local charged = check(count, dry_run, ticket and KEYS[ticket.key], charges)
  if charged and ticket then
    fulfil(ticket, count, charges)
  end
  if charged and idempotency then
    fulfil(idempotency, count, last_answer(count))
  end
end
