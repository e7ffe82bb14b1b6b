-- A fault means that something else has written to one of our keys, or that the script has a bug. It must
-- not fail the other callers' operations in the same call.

-- These errors say that Redis takes no writes. That is an outage, so it does fail the whole call.
local function raise_if_outage(failure)
  local text = type(failure) == 'table' and failure.err or tostring(failure)
  for _, sign in ipairs({ 'OOM ', 'READONLY', 'MISCONF', 'NOREPLICAS', 'NOPERM', 'ACL', 'user executing the script' }) do
    if string.find(text, sign, 1, true) then
      error(failure, 0)
    end
  end
  return text
end

-- Deletes a counter if reading it shows it to be damaged.
local function heal(key, rule)
  local sound, failure = pcall(rule.audit or rule.charge, key, 0)
  if not sound then
    redis.log(redis.LOG_WARNING, 'Headgate drops the damaged counter ' .. KEYS[key] .. ': ' .. raise_if_outage(failure))
    forget(key)
  end
end

local function read_claim()
  local key, index, _, cost
  key, index, _, cost, position = unpack_from(CLAIM, input, position)
  return key, rules[index], cost
end

-- Answers a check that has failed, and moves past it. A check reads all its counters before it charges
-- any, so the sound ones are as they were. The other operations heal as they go, and never come here.
function operations.abandon(failure, started_at, numbers_before)
  raise_if_outage(failure)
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
  number_count = numbers_before
  answer(FAULT)
end
