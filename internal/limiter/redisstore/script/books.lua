-- Resetting books, and exchanging books and wallets with the database. Each operation starts with a claim,
-- which has brought its algorithm into the call. A visitor who leaves a waiting room restarts too.

local RESTART, SYNC_BOOK, SYNC_WALLET = 11, 12, 13

operations[RESTART] = function(count)
  for _ = 1, count do
    local key, rule = read_claim()
    heal(key, rule)
    algorithms[rule.step].extras().restart(key, rule)
  end
end

-- The claim's cost is sync's last argument, and the request's memo the database's copy.
local function sync(name)
  return function()
    local key, rule, last = read_claim()
    local saved = read_request()
    if name == 'sync' then
      heal(key, rule)
    end
    answer(clock)
    answer_with_record(algorithms[rule.step].extras()[name](key, saved.memo, last))
  end
end

operations[SYNC_BOOK], operations[SYNC_WALLET] = sync('sync'), sync('sync_wallet')
