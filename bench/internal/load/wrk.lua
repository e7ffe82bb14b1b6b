-- Has wrk send the requests of a file in a cycle. Arguments: the file, and the offset to start from.
-- In the file, each request follows a line that has its length.
-- There is no response() here, since wrk would then copy every answer into Lua, on the servers' cores.
local file, thread
sent = 0

local function next_request()
  local length = file:read("*l")
  if not length then
    file:seek("set", 0)
    length = file:read("*l")
  end
  sent = sent + 1
  return file:read(tonumber(length))
end

function setup(only_thread)
  thread = only_thread
end

function init(args)
  file = assert(io.open(args[1], "rb"))
  file:seek("set", tonumber(args[2]))
end

-- wrk calls this once before it starts, and does not send what it gets.
function request()
  request = next_request
  return wrk.format()
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    'result {"Sent":%d,"Answered":%d,"Refused":%d,"Failed":%d,"Bytes":%d,"Seconds":%f,"P50":%f,"P99":%f}\n',
    thread:get("sent"), summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.bytes, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end
