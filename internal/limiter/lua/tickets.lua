
-- Reading, settling and renewing tickets.
local function define_tickets()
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

  operations[RECEIPT], operations[SETTLE], operations[RENEW] = receipt, on_ticket(settle), on_ticket(renew)
end
define_operation[RECEIPT], define_operation[SETTLE], define_operation[RENEW] = define_tickets, define_tickets, define_tickets
