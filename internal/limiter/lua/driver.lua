
-- The driver runs the operations in order, and keeps the fault of one from the others.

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
  if code == CHECK_WITH_OPTIONS then
    read_options()
  elseif code ~= CHECK then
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
