-- The worker's one queue of settlements and renewals. The log phase may use no socket, and a timer for each request
-- would run into nginx's limit on timers, so a few senders take turns at this.

local http = require("headgate.http")
local warn = require("headgate.warn")

local queue = {}

-- Enough to keep up with the checks, and few beside nginx's default of 256 running timers.
local MOST_SENDERS = 32
-- nginx frees a timer's memory only when it ends.
local JOBS_PER_SENDER = 1000
local RETRY_PAUSE = 0.5

local jobs, first, last = {}, 1, 0
-- nginx may drop a timer without running it, so one that has not begun counts for a second only.
local senders, starting_until = 0, 0

local function append(job)
  if last - first + 1 >= job.call.config.queue_size then
    warn("the queue is full", "dropped a call to " .. job.path)
    return false
  end
  last = last + 1
  jobs[last] = job
  return true
end

local function take()
  local job = jobs[first]
  jobs[first], first = nil, first + 1
  return job
end

local function send(job)
  local config = job.call.config
  local headers = { Authorization = "Bearer " .. job.call.key, ["X-Headgate-Tenant"] = config.tenant }
  local answer, err = http.post(config.server, job.path, headers, job.body, config.timeout_ms)
  if answer and answer.status < 500 then
    return job.on_answer(answer)
  end
  warn(job.path .. " failed", err or answer.status)
  if ngx.now() < job.retry_until and not ngx.worker.exiting() then
    append(job)
    ngx.sleep(RETRY_PAUSE)
  elseif not answer and ngx.worker.exiting() then
    jobs, first, last = {}, 1, 0 -- or each would keep a stopping worker for a timeout of its own
  end
end

local wake

local function run_sender()
  senders, starting_until = senders + 1, 0
  for _ = 1, JOBS_PER_SENDER do
    if first > last then
      break
    end
    local job = take()
    wake()
    local ok, err = pcall(send, job)
    if not ok then
      warn("a sender failed", err)
    end
  end
  senders = senders - 1
  wake()
end

function wake()
  if first > last or senders >= MOST_SENDERS or ngx.now() < starting_until then
    return
  end
  local ok, err = ngx.timer.at(0, run_sender)
  if ok then
    starting_until = ngx.now() + 1
  else
    warn("no sender could start", err)
  end
end

-- A job has a call, a path, a body, on_answer, and the time retry_until. Returns false if there is no room for it.
function queue.push(job)
  local added = append(job)
  wake()
  return added
end

return queue
