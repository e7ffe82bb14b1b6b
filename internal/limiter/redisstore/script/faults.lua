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
  local extras = algorithms[rule.step]
  local sound, failure = pcall(extras and extras.audit or rule.step, rule, key, 0, 0)
  if not sound then
    redis.log(redis.LOG_WARNING, 'Headgate drops the damaged counter ' .. KEYS[key] .. ': ' .. raise_if_outage(failure))
    forget(key)
  end
end

local function read_claim()
  local key, index, _, cost
  key, index, _, cost, position = unpack_from('<HHdd', input, position)
  return key, rules[index], cost
end

-- Answers a check that has failed, and moves past it. The other operations heal as they go, and never come here.
function operations.abandon(code, count, failure)
  local FAULT = -1
  redis.log(redis.LOG_WARNING, 'Headgate could not decide a check: ' .. raise_if_outage(failure))
  if code == CHECK_WITH_OPTIONS then
    read_options()
  elseif code ~= CHECK then
    error(failure, 0)
  end
  for i = 3, noted, 3 do
    values[before[i - 2]], expiries[before[i - 2]] = before[i - 1], before[i]
  end
  for _ = 1, count do
    heal(read_claim())
  end
  answer(FAULT)
end
