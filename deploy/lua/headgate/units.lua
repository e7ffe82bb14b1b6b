-- Amounts of units: as a table, as a header ("input=1200, output=400") and as JSON.

local units = {}

local MOST, MOST_NAMES, NAME = 1e12, 32, "[%w_.:/-]+"

units.RULE = "units must be up to 32 names, of letters, digits and _.:/-, each with a whole number from 0 to 10^12"

-- Returns nil for amounts that break the rule.
local function join(amounts, format)
  local parts = {}
  for name, amount in pairs(amounts) do
    local named = type(name) == "string" and #name <= 128 and name:find("^" .. NAME .. "$")
    if not named or type(amount) ~= "number" or amount % 1 ~= 0 or amount < 0 or amount > MOST or #parts == MOST_NAMES then
      return nil
    end
    parts[#parts + 1] = format:format(name, amount)
  end
  return table.concat(parts, ",")
end

function units.to_header(amounts)
  return join(amounts, "%s=%.0f")
end

-- The header is a list of values if it came more than once. Returns nil if it is malformed.
function units.header_to_json(header)
  local amounts = {}
  for pair in ((type(header) == "table" and table.concat(header, ",") or header) .. ","):gmatch("([^,]*),") do
    local name, digits = pair:match("^%s*(" .. NAME .. ")%s*=%s*(%d+)%s*$")
    if not name or amounts[name] then
      return nil
    end
    amounts[name] = tonumber(digits)
  end
  local members = join(amounts, '"%s":%.0f')
  return members and "{" .. members .. "}"
end

return units
