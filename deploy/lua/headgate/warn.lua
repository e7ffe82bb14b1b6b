-- Logs each kind of trouble at most once in 10 s, so that an outage does not fill the disk.

local INTERVAL = 10

local quiet_until, held_back = {}, {}

return function(kind, detail)
  if ngx.now() < (quiet_until[kind] or 0) then
    held_back[kind] = held_back[kind] + 1
    return
  end
  local others = (held_back[kind] or 0) > 0 and (" (and %d more since the last such line)"):format(held_back[kind]) or ""
  quiet_until[kind], held_back[kind] = ngx.now() + INTERVAL, 0
  ngx.log(ngx.ERR, "headgate: ", kind, ": ", detail, others)
end
