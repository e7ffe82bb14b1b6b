-- Reading, settling and renewing tickets: the twin of memstore/tickets.go.

local READ_TICKET, SETTLE, RENEW, AMEND = 3, 4, 5, 10
local CORRECTION_SIZE = CLAIM_SIZE + 8

-- A damaged counter starts afresh here, so that it cannot keep a ticket from being settled.
local function read_correction()
  local key, rule, difference = read_claim()
  local mark
  mark, position = unpack_from('<d', input, position)
  if not pcall(rule.step, rule, key, 0, 0) then
    heal(key, rule)
  end
  return key, rule, difference, mark
end

-- Makes an operation that does nothing if its ticket has ended. Its request is optional.
local function on_live_ticket(operation)
  return function(count)
    local key, request = read_index(), read_request()
    local after = position + count * CORRECTION_SIZE
    local record, live = record_at(key, TICKET_ITEM_SIZE)
    answer(live and operation(count, key, record, request) and 1 or 0)
    position = after
  end
end

operations[READ_TICKET] = function()
  local record = record_at(read_index(), TICKET_ITEM_SIZE)
  answer(record and 1 or 0)
  if record then
    answer_with_record(record)
  end
end

-- With a request, the ticket's charges stay behind, with the request's memo in place of the ticket's. That
-- is how a node whose reply was lost finds out that its settle ran.
operations[SETTLE] = on_live_ticket(function(count, ticket, record, proof)
  for _ = 1, count do
    local key, rule, difference, mark = read_correction()
    -- The corrections before this one stand, so the ticket must end whatever happens here.
    local corrected, failure = pcall(rule.step, rule, key, 0, difference, mark, KEYS[ticket])
    if not corrected then
      raise_if_outage(failure)
      heal(key, rule)
    end
  end
  if proof then
    local charges = string.sub(record, 9, 16 + unpack_from('<d', record, 9) * TICKET_ITEM_SIZE)
    store_record(ticket, pack('<d', SETTLED) .. charges .. proof.memo, proof.expires)
  else
    forget(ticket)
  end
  return true
end)

-- The request says how long the ticket must now last at least.
operations[RENEW] = on_live_ticket(function(count, ticket, record, life)
  local slots = {}
  for i = 1, count do
    local key, rule = read_correction()
    if not algorithms[rule.step].holds(key, KEYS[ticket]) then
      return false
    end
    slots[i] = { key = key, rule = rule }
  end
  for _, slot in ipairs(slots) do
    slot.rule.step(slot.rule, slot.key, 0, 1, 0, KEYS[ticket])
  end
  local expires = math.max(life.expires, (unpack_from('<d', record)))
  store_record(ticket, pack('<d', expires) .. string.sub(record, 9), expires)
  return true
end)

-- Replaces a ticket's memo with the second request's, if it is still the first's.
operations[AMEND] = function()
  local old, new = read_request(), read_request()
  local record, live = record_at(old.key, TICKET_ITEM_SIZE)
  local head = live and string.sub(record, 1, 16 + unpack_from('<d', record, 9) * TICKET_ITEM_SIZE)
  local unchanged = live and record == head .. old.memo
  if unchanged then
    store_record(old.key, head .. new.memo, (unpack_from('<d', record)))
  end
  answer(unchanged and 1 or 0)
end
