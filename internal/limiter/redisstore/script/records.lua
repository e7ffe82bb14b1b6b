-- Records are tickets, and the answers that idempotency keys repeat. Each is stored as its expiry, a count
-- of claims, some numbers for each claim, and a memo.

local CHECK_WITH_OPTIONS, REPLAYED, UNFINISHED, CLAIM_SIZE = 2, 2, -2, 20
local TICKET_ITEM_SIZE, ANSWER_ITEM_SIZE = 16, 32
-- In place of an expiry, this marks what is left of a ticket that has been settled.
local SETTLED = 0

local function answer(number)
  number_count = number_count + 1
  numbers[number_count] = number
end

local function answer_with_record(record)
  records[#records + 1] = record
  answer(#record)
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
  call('SET', KEYS[key], record, 'PX', string.format('%d', (expires - ttl_origin) / 1000))
end

-- Reads a request to store a record, or gives nil if there is none.
local function read_request()
  local key = read_index()
  if key == 0 then
    return nil
  end
  local ttl, memo
  ttl, memo, position = unpack_from('<dH', input, position)
  return { key = key, expires = clock + ttl, memo = ARGV[1 + memo] }
end

local function fulfil(request, count, items)
  local head = pack('<dd', request.expires, count)
  for first = 1, #items, WORK do -- unpack has a limit
    local last = math.min(first + WORK - 1, #items)
    head = head .. pack('<' .. string.rep('d', last - first + 1), unpack(items, first, last))
  end
  store_record(request.key, head .. request.memo, request.expires)
end

-- The figures of the check just answered: for each claim its max_wait, delay, usage and reset time.
local function figures_of(claims_at, count, outcome_at)
  local items, n = {}, outcome_at + 1
  for i = 0, count - 1 do
    local _, index = unpack_from('<HH', input, claims_at + i * CLAIM_SIZE)
    local used, reset, delay = numbers[n], numbers[n + 1], 0
    if used < 0 then
      used, delay, n = -1 - used, numbers[n + 2], n + 1
    end
    items[4 * i + 1], items[4 * i + 2], items[4 * i + 3], items[4 * i + 4], n = rules[index].max_wait, delay, used, reset, n + 2
  end
  return items
end

-- Shows the check just answered to each algorithm that wants to see it.
local function show_witnesses(claims_at, count, outcome_at)
  local refused, witnesses, n = {}, {}, outcome_at + 1
  for i = 0, count - 1 do
    local key, index = unpack_from('<HH', input, claims_at + i * CLAIM_SIZE)
    local rule, delayed = rules[index], numbers[n] < 0
    refused[key], n = delayed and (numbers[n + 2] < 0 or numbers[n + 2] > rule.max_wait), n + (delayed and 3 or 2)
    witnesses[#witnesses + 1] = rule.more and algorithms[rule.step].witness and { rule, key } or nil
  end
  for _, claim in ipairs(witnesses) do
    algorithms[claim[1].step].witness(claim[1], claim[2], refused)
  end
end

-- Answers with the Detail of each claim that has one, and adds it to the figures and its parts to the charges.
-- Among the figures, a first number below 0 tells a detail from a claim.
local function add_details(claims_at, count, figures, charges)
  local added = 0
  for i = 0, count - 1 do
    local key, index = unpack_from('<HH', input, claims_at + i * CLAIM_SIZE)
    local rule = rules[index]
    if rule.more then
      local detail = { algorithms[rule.step].detail(rule, key) }
      added = added + 1
      for j = 1, 4 do
        answer(detail[j])
        if figures then
          table.insert(figures, 4 * (i + added) + j, j == 1 and -1 - detail[1] or detail[j])
        end
      end
      for j, part in ipairs(charges and detail[5] or {}) do
        if j == 1 then
          charges[#charges + 1], charges[#charges + 2] = -2 - i, 0
        end
        charges[#charges + 1], charges[#charges + 2] = part[1], part[2]
      end
    end
  end
end

-- Any check but the plainest has these in front of its claims.
local function read_options()
  local flags, care
  flags, care, position = unpack_from('<BB', input, position)
  local ticket = read_request()
  return flags % 2 == 1, flags ~= 1, care, ticket, read_request()
end

operations[CHECK_WITH_OPTIONS] = function(count)
  local ASK_FIRST, WITH_DETAILS = 1, 2
  local dry_run, witnessed, care, ticket, idempotency = read_options()
  local claims_at, n = position, number_count
  if idempotency and select(2, record_at(idempotency.key, ANSWER_ITEM_SIZE)) then
    position = position + count * CLAIM_SIZE
    answer(REPLAYED)
    return answer_with_record(values[idempotency.key])
  end
  if dry_run or care >= ASK_FIRST then
    number_count, position = check(claims_at, count, n, false)
    if work.unfinished then
      number_count = n
      return answer(UNFINISHED)
    elseif dry_run or numbers[n + 1] == 0 then
      if care == WITH_DETAILS and witnessed then
        show_witnesses(claims_at, count, n + 1)
      end
      return care == WITH_DETAILS and add_details(claims_at, count)
    end
  end
  local charges = ticket and {}
  local charged
  number_count, position, charged = check(claims_at, count, n, true, ticket and KEYS[ticket.key], charges)
  local figures = charged and idempotency and figures_of(claims_at, count, n + 1)
  if care == WITH_DETAILS then
    show_witnesses(claims_at, count, n + 1)
    add_details(claims_at, count, figures, charges)
  end
  if charged and ticket then
    fulfil(ticket, #charges / 2, charges)
  end
  if figures then
    fulfil(idempotency, #figures / 4, figures)
  end
end
