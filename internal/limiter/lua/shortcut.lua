-- A shortcut for the commonest call: nothing but plain checks on enforced token buckets. It is bucket.lua
-- and checks.lua without their tables and function calls, which saves Redis a third to a half of its work.
-- At anything unusual it gives up, having written nothing, and the rest of the script decides.
local function shortcut()
  local LAYOUT, SIZE, SHORTEST_PERIOD = '<I7I7I6I6', 26, 1000
  local now, forever, unpack_from = clock, FOREVER, unpack_from

  local rules = {}
  for from = 1, #ARGV[2], RULE_SIZE do
    local kind, role, limit, capacity, max_cost, period, max_wait, borrow = unpack_from(RULE_LAYOUT, ARGV[2], from)
    if kind ~= BUCKET or role ~= ENFORCE or limit == 0 or period < SHORTEST_PERIOD then
      return
    end
    rules[#rules + 1] = { limit, period, capacity, max_cost, max_wait, borrow == 1 }
  end

  -- By key: { last write, expiry, parts used, period }, where a token has `period` parts. The period is
  -- false until the bucket changes.
  local buckets = {}
  -- By claim of the current check.
  local claims = {}
  local input, position, numbers, n = ARGV[3], 1, { redis_clock, 1 }, 2
  while position <= #input do
    local code, count, after = unpack_from('<BH', input, position)
    if code ~= CHECK then
      return
    end
    local outcome = ALLOWED
    for i = 1, count do
      local key, index, cost
      key, index, cost, after = unpack_from('<HHd', input, after)
      local rule, bucket = rules[index], buckets[key]
      local limit, period = rule[1], rule[2]
      if not bucket then
        local value = values[key]
        if not value then
          bucket = { now, now, 0, false }
        elseif #value ~= SIZE then
          return
        else
          local at, expires, whole, part = unpack_from(LAYOUT, value)
          if at > now or expires > horizon then
            return
          end
          bucket = expires > now and { at, expires, whole * period + part, false } or { now, now, 0, period }
        end
        buckets[key] = bucket
      end
      local parts = bucket[3]
      if parts + cost * period >= forever then
        return
      end
      parts = parts - (now - bucket[1]) * limit
      parts = parts > 0 and parts or 0

      local need, delay = cost > 0 and cost or 1, 0
      local short = parts - (rule[3] - (rule[6] and 1 or need)) * period
      if need > rule[4] then
        delay, outcome = NEVER, REJECTED
      elseif short > 0 then
        delay = min((short + -short % limit) / limit, bucket[2] - now)
        outcome = delay > rule[5] and REJECTED or outcome
      end
      claims[4 * i - 3], claims[4 * i - 2], claims[4 * i - 1], claims[4 * i] = bucket, rule, parts, cost * period
      numbers[n + 3 * i - 1] = delay
    end

    numbers[n + 1], n, position = outcome, n + 1, after
    for i = 4, 4 * count, 4 do
      local bucket, rule, parts, added = claims[i - 3], claims[i - 2], claims[i - 1], claims[i]
      local limit, period, left = rule[1], rule[2], bucket[2] - now
      local charged = outcome == ALLOWED and added > 0
      parts = charged and parts + added or parts
      local reset = (parts + -parts % limit) / limit
      -- After a cut of the limit, earlier usage keeps its old deadline.
      left = charged and left + (added + -added % limit) / limit or left
      reset = reset < left and reset or left
      if charged then
        bucket[1], bucket[2], bucket[3], bucket[4] = now, now + reset, parts, period
      end
      numbers[n + 2], numbers[n + 3], n = (parts + -parts % period) / period, reset, n + 3
    end
  end

  for key = 1, #buckets do
    local bucket = buckets[key]
    local expires, parts, period = bucket[2], bucket[3], bucket[4]
    if period and expires > now then
      local part = parts % period
      call('SET', KEYS[key], pack(LAYOUT, now, expires, (parts - part) / period, part), 'PX', ttl_until(expires))
    elseif period then
      call('DEL', KEYS[key])
    end
  end
  return { pack_numbers(numbers) }
end

local short_reply = shortcut()
if short_reply then
  return short_reply
end

