-- Books and wallets: the twin of book.go and wallet.go. It is the body of define_books, which ledger.lua calls only
-- when a check needs more than its counter.
--
-- The counter is window.lua's, so that nodes of the first release count in it too. It has the present cycle's live
-- usage, and outranks the book on that. The book is under the same name with a +, and the wallet under a key of its
-- own. Each is stored as its version and then its rows, all as doubles.
local HOUR = 3600 * 1000000
local BOOK_LIFE, WALLET_LIFE = 7 * 24 * HOUR, 400 * 24 * HOUR
local CYCLE = { 'ends', 'live', 'forgiven', 'credits', 'overage', 'live_credits', 'live_overage' }
local GRANT = { 'serial', 'amount', 'used', 'expires' }
local max = math.max
local books = {}

-- What is damaged reads as lost, and comes back from the database.
local function decode(text, fields)
  local rows = { version = 0 }
  if text and #text % (8 * #fields) == 8 then
    local at
    rows.version, at = unpack_from('<d', text)
    while at <= #text do
      local row = {}
      for _, field in ipairs(fields) do
        row[field], at = unpack_from('<d', text, at)
      end
      rows[#rows + 1] = row
    end
  end
  return rows
end

local function encode(rows, fields)
  local parts = { pack('<d', rows.version) }
  for _, row in ipairs(rows) do
    for _, field in ipairs(fields) do
      parts[#parts + 1] = pack('<d', row[field])
    end
  end
  return table.concat(parts)
end

local function find(rows, field, value)
  for i, row in ipairs(rows) do
    if row[field] == value then
      return row, i
    end
  end
end

local function drop(rows, unwanted)
  for i = #rows, 1, -1 do
    if unwanted(rows[i]) then
      table.remove(rows, i)
    end
  end
end

function books.blank(ends)
  return { ends = ends, live = 0, forgiven = 0, credits = 0, overage = 0, live_credits = 0, live_overage = 0 }
end

local function add_cycle(book, cycle)
  book[#book + 1] = cycle
  table.sort(book, function(a, b) return a.ends < b.ends end)
  return cycle
end

function books.present(book)
  local last = book[#book]
  return last and last.ends > clock and last or nil
end

-- book.stamp is the version in the counter, and book.closing says that the counter is of a cycle that has ended.
function books.open(key)
  local at, name, stored = key + 1, KEYS[key] .. '+', values[key]
  while KEYS[at] ~= name do
    at = at + 1
  end
  local book = decode(values[at], CYCLE)
  book.counter, book.key, book.stamp = key, at, 0
  if stored then
    local _, ends, live, stamp = unpack_from('<I7I7I6I7', stored .. string.rep('\0', 27))
    if #stored ~= 20 and #stored ~= 27 or ends > horizon then
      error('the stored value is damaged')
    end
    local cycle = find(book, 'ends', ends) or add_cycle(book, books.blank(ends))
    cycle.live, book.closing, book.stamp = live, ends <= clock, ends > clock and stamp or 0
  end
  return book
end

-- Redis keeps the counter past the end of its cycle, so that its last charges survive the node that made them.
function books.save_counter(book)
  local cycle, key, stamp = books.present(book), book.counter, book.stamp
  if cycle then
    values[key] = pack(stamp > 0 and '<I7I7I6I7' or '<I7I7I6', clock, cycle.ends, cycle.live, stamp)
    expiries[key] = cycle.ends + BOOK_LIFE
  elseif values[key] then
    values[key], expiries[key] = false, clock
  end
end

function books.save(book)
  local last = book[#book]
  if last or values[book.key] then
    values[book.key], expiries[book.key] = last and encode(book, CYCLE) or false, max(last and last.ends or 0, clock) + BOOK_LIFE
  end
end

function books.open_wallet(key)
  return decode(key > 0 and values[key], GRANT)
end

function books.save_wallet(key, wallet)
  values[key], expiries[key] = encode(wallet, GRANT), clock + WALLET_LIFE
end

function books.grant(wallet, serial)
  return (find(wallet, 'serial', serial))
end

function books.restart(key)
  local book = books.open(key)
  local cycle = books.present(book)
  if cycle then
    cycle.forgiven, cycle.live, cycle.live_credits, cycle.live_overage = cycle.forgiven + cycle.live, 0, 0, 0
    books.save_counter(book)
    books.save(book)
  end
end

local function restore(book, saved)
  local own, i = find(book, 'ends', saved.ends)
  if not own then
    add_cycle(book, saved)
  elseif book.version == 0 then
    -- A counter with a stamp has outlived its book, or has been restored from its checkpoint.
    own.live = book.stamp > 0 and own.ends > clock and max(own.live - saved.live, 0) or own.live
    for j = 2, #CYCLE do
      own[CYCLE[j]] = own[CYCLE[j]] + saved[CYCLE[j]]
    end
  elseif saved.live + saved.forgiven >= own.live + own.forgiven then
    book[i] = saved
  end
end

function books.sync(key, saved_text, final)
  local book, saved = books.open(key), decode(saved_text, CYCLE)
  if book.version < saved.version then
    local own, theirs = books.present(book), books.present(saved)
    if own and theirs then
      own.ends = theirs.ends
    end
    for _, cycle in ipairs(saved) do
      restore(book, cycle)
    end
  end
  drop(book, function(cycle) return cycle.ends <= final end)
  book.version = max(clock, book.version + 1, saved.version + 1)
  book.stamp = book.version
  books.save_counter(book)
  books.save(book)
  return encode(book, CYCLE)
end

function books.sync_wallet(key, saved_text, last_serial)
  local wallet, saved = books.open_wallet(key), decode(saved_text, GRANT)
  drop(wallet, function(grant) return grant.serial <= last_serial and not books.grant(saved, grant.serial) end)
  for _, theirs in ipairs(saved) do
    local own = books.grant(wallet, theirs.serial)
    if own then
      own.expires = math.min(own.expires, theirs.expires)
      own.used = wallet.version < saved.version and max(own.used, theirs.used) or own.used
    else
      wallet[#wallet + 1] = theirs
    end
  end
  table.sort(wallet, function(a, b) return a.expires < b.expires or a.expires == b.expires and a.serial < b.serial end)
  wallet.version = max(clock, wallet.version + 1, saved.version + 1)
  books.save_wallet(key, wallet)
  return values[key]
end

