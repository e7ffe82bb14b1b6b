-- Charges and refunds in a book: the twin of ledger.go. It follows book.lua in the body of define_books.
-- rule.more has the rule's overage and the key of its wallet, or 0.

local FROM_LIMIT, FROM_OVERAGE, QUARTER_HOUR, SOURCES = 0, 1, HOUR / 4, 2 ^ 30
local min, floor = math.min, math.floor
-- The parts of the last charge to each key.
local parts_of = {}

local function live_included(cycle)
  return max(cycle.live - cycle.live_credits - cycle.live_overage, 0)
end

local function balance_of(wallet)
  local balance, last_serial = 0, 0
  for _, grant in ipairs(wallet) do
    balance, last_serial = balance + (grant.expires > clock and grant.amount - grant.used or 0), max(last_serial, grant.serial)
  end
  return balance, last_serial
end

local function wallet_key(rule)
  return rule.more and rule.more[2] or 0
end

local function charge(cycle, wallet, amount, free)
  local parts, left = {}, amount
  local function take(source, room)
    local taken = min(left, max(room, 0))
    if taken > 0 then
      left, parts[#parts + 1] = left - taken, { taken, -(floor(cycle.ends / QUARTER_HOUR) * SOURCES + source) }
    end
    return taken
  end
  take(FROM_LIMIT, free)
  for _, grant in ipairs(wallet) do
    local taken = take(grant.serial, grant.expires > clock and grant.amount - grant.used or 0)
    grant.used, cycle.credits, cycle.live_credits = grant.used + taken, cycle.credits + taken, cycle.live_credits + taken
  end
  local taken = take(FROM_OVERAGE, left)
  cycle.live, cycle.overage, cycle.live_overage = cycle.live + amount, cycle.overage + taken, cycle.live_overage + taken
  return parts
end

local function give_back(cycle, wallet, source, most)
  local amount, live
  if source == FROM_LIMIT then
    amount = min(most, max(cycle.live + cycle.forgiven - cycle.credits - cycle.overage, 0))
    live = min(amount, live_included(cycle))
  elseif source == FROM_OVERAGE then
    amount = min(most, cycle.overage)
    live = min(amount, cycle.live_overage)
    cycle.overage, cycle.live_overage = cycle.overage - amount, cycle.live_overage - live
  else
    local grant = books.grant(wallet, source) or { used = 0 }
    amount = min(most, cycle.credits, grant.used)
    live = min(amount, cycle.live_credits)
    grant.used, cycle.credits, cycle.live_credits = grant.used - amount, cycle.credits - amount, cycle.live_credits - live
  end
  live = min(live, cycle.live)
  cycle.live, cycle.forgiven = cycle.live - live, max(cycle.forgiven - (amount - live), 0)
  return amount
end

local function refund(rule, book, wallet, amount, mark)
  local quarter, order = floor(mark / QUARTER_HOUR), { FROM_LIMIT }
  if mark < 0 then
    quarter, order = floor(-mark / SOURCES), { -mark % SOURCES }
  elseif rule.more then
    for i, grant in ipairs(wallet) do
      order[1 + i] = grant.serial
    end
    order[#order + 1] = FROM_OVERAGE
  end
  for _, cycle in ipairs(book) do
    if floor(cycle.ends / QUARTER_HOUR) == quarter and clock < cycle.ends + HOUR then
      for i = #order, 1, -1 do
        amount = amount - give_back(cycle, wallet, order[i], amount)
      end
    end
  end
end

local function save_all(rule, book, wallet)
  books.save(book)
  if #wallet > 0 then
    books.save_wallet(wallet_key(rule), wallet)
  end
end

-- A check that is refused by a later claim gets only its counter put back. So a charge within the limit leaves the
-- book as it was, but for a cycle that has ended. Any other charge is either asked about first or cannot be refused.
function books.step(rule, key, need, cost, mark)
  local book, wallet = books.open(key), books.open_wallet(wallet_key(rule))
  local present = books.present(book)
  local cycle = present or books.blank(clock < rule.first and rule.first or rule.second)
  local free, delay = rule.limit - (rule.more and live_included(cycle) or cycle.live), 0
  parts_of[key] = nil
  if need > max(free, 0) + balance_of(wallet) + max((rule.more and rule.more[1] or 0) - cycle.live_overage, 0) then
    delay, cost = cycle.ends - clock, 0
  elseif cost < 0 then
    refund(rule, book, wallet, -cost, mark)
    save_all(rule, book, wallet)
    books.save_counter(book)
  elseif cost > 0 and cycle.live < rule.max_usage then
    if book.closing then
      books.save(book)
    end
    cost, book[#book + (present and 0 or 1)] = min(cost, rule.max_usage - cycle.live), cycle
    parts_of[key] = charge(cycle, wallet, cost, free)
    if cost > free then
      save_all(rule, book, wallet)
    end
    books.save_counter(book)
  else
    cost = 0
  end
  return delay, cycle.live, cycle.live > 0 and cycle.ends - clock or 0, cost, cycle.ends
end

function books.detail(rule, key)
  local cycle, parts = books.present(books.open(key)) or books.blank(0), parts_of[key]
  local balance, last_serial = balance_of(books.open_wallet(wallet_key(rule)))
  local drew_overage = parts and -parts[#parts][2] % SOURCES == FROM_OVERAGE
  return live_included(cycle), balance, cycle.live_overage, 2 * last_serial + (drew_overage and 1 or 0), parts
end

return books
