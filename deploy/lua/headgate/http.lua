-- As much of an HTTP client as Headgate needs, on kept connections. nginx comes without one.

local http = {}

local CONNECT_TIMEOUT_MS, MOST_HEADERS, LARGEST_BODY = 1000, 100, 1024 * 1024
-- Shorter than Headgate's own idle time, so that it is never the one to close a connection that is about to be used.
local IDLE_MS, POOL_SIZE = 30000, 128

local function connect(socket, server)
  local pool = (server.tls and "headgate-tls:" or "headgate:") .. server.name
  local ok, err = socket:connect(server.host, server.port, { pool = pool, pool_size = POOL_SIZE })
  if ok and server.tls and socket:getreusedtimes() == 0 then
    return socket:sslhandshake(false, server.host, true)
  end
  return ok, err
end

local function encode(server, path, headers, body)
  local parts = { "POST ", path, " HTTP/1.1\r\nHost: ", server.name, "\r\nContent-Length: ", #body, "\r\n" }
  for name, value in pairs(headers) do
    parts[#parts + 1] = name .. ": " .. value .. "\r\n"
  end
  return { parts, "\r\n", body }
end

local function read_headers(socket)
  local headers = {}
  for _ = 1, MOST_HEADERS do
    local line, err = socket:receive()
    if not line or line == "" then
      return line and headers, err
    end
    local name, value = line:match("^([^:]+):%s*(.*)$")
    headers[(name or ""):lower()] = value
  end
  return nil, "the answer has too many headers"
end

local function read_head(socket)
  local line, err = socket:receive()
  local status = line and tonumber(line:match("^HTTP/1%.%d (%d%d%d)"))
  if not status then
    return nil, err or "the answer is not HTTP"
  end
  local headers, headers_err = read_headers(socket)
  return headers and { status = status, headers = headers }, headers_err
end

-- Headgate sends no chunks, but a load balancer in front of it may.
local function read_chunks(socket)
  local chunks, total = {}, 0
  while true do
    local size = tonumber((socket:receive() or ""):match("^%x+") or "", 16)
    if size == 0 then
      return read_headers(socket) and table.concat(chunks)
    end
    local chunk = size and total + size <= LARGEST_BODY and socket:receive(size)
    if not chunk or not socket:receive() then
      return nil
    end
    chunks[#chunks + 1], total = chunk, total + size
  end
end

local function read_body(socket, answer)
  local length = tonumber((answer.headers["content-length"] or ""):match("^%d+$"))
  if answer.status == 204 or length == 0 then
    return ""
  elseif answer.headers["transfer-encoding"] == "chunked" then
    return read_chunks(socket)
  end
  return length and length <= LARGEST_BODY and socket:receive(length) or nil
end

local function exchange(socket, server, request)
  local ok, err = connect(socket, server)
  if ok then
    ok, err = socket:send(request)
  end
  if not ok then
    return nil, err
  end
  return read_head(socket)
end

-- Returns the answer's status, headers (in lower case) and body, or nil and why there is none. It never sends twice.
-- A body that cannot be read is empty: a refusal that is cut short is still a refusal.
function http.post(server, path, headers, body, timeout_ms)
  local socket = ngx.socket.tcp()
  socket:settimeouts(math.min(CONNECT_TIMEOUT_MS, timeout_ms), timeout_ms, timeout_ms)
  local answer, err = exchange(socket, server, encode(server, path, headers, body))
  local content = answer and read_body(socket, answer)
  if content and answer.headers.connection ~= "close" then
    socket:setkeepalive(IDLE_MS)
  else
    socket:close()
  end
  if answer then
    answer.body = content or ""
  end
  return answer, err
end

return http
