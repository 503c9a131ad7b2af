-- Takes from Lua's libraries what reaches outside, escapes the watchdog or differs from run to run.
local next, type, error, rawget, getmetatable, setmetatable = next, type, error, rawget, getmetatable, setmetatable
local sort, move = table.sort, table.move
local globals = _G

for _, name in ipairs { "dofile", "loadfile", "load", "collectgarbage", "xpcall", "warn" } do
  globals[name] = nil
end
globals.string.dump = nil

local rank_of_type = { number = 1, string = 2, boolean = 3 }

---@param a number|string|boolean
---@param b number|string|boolean
---@return boolean
local function before(a, b)
  if type(a) ~= type(b) then
    return rank_of_type[type(a)] < rank_of_type[type(b)]
  end
  if type(a) == "boolean" then
    return b and not a
  end
  return a < b
end

---@param key any
local function check_key(key)
  if not rank_of_type[type(key)] then
    error("a table with a " .. type(key) .. " as a key has no repeatable order; key it by a name or number", 3)
  end
end

---Numbers, then strings, each in rising order.
---@param t table
function globals.pairs(t)
  if type(t) ~= "table" then
    error("pairs needs a table, not " .. type(t), 2)
  end
  local keys, at = {}, 0
  for key in next, t do
    check_key(key)
    keys[#keys + 1] = key
  end
  sort(keys, before)
  return function()
    repeat
      at = at + 1
    until keys[at] == nil or rawget(t, keys[at]) ~= nil
    return keys[at], rawget(t, keys[at])
  end
end

---@param t table
---@param after any
function globals.next(t, after)
  local least
  for key in next, t do
    check_key(key)
    if (after == nil or before(after, key)) and (least == nil or before(key, least)) then
      least = key
    end
  end
  return least, rawget(t, least)
end

---A stable merge sort; Lua's own takes its pivots from the clock.
---@param list any[]
---@param less? fun(a: any, b: any): boolean
function globals.table.sort(list, less)
  less = less or function(a, b) return a < b end
  local count, width = #list, 1
  while width < count do
    for first = 1, count - width, 2 * width do
      local left, taken = move(list, first, first + width - 1, 1, {}), 0
      local right, last = first + width, math.min(first + 2 * width - 1, count)
      while taken < width do
        local at = right - width + taken
        if right <= last and less(list[right], left[taken + 1]) then
          list[at], right = list[right], right + 1
        else
          list[at], taken = left[taken + 1], taken + 1
        end
      end
    end
    width = 2 * width
  end
end

---@param t table
---@param meta table?
function globals.setmetatable(t, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("__gc and __mode depend on when garbage is collected, so a run would not repeat", 2)
  end
  return setmetatable(t, meta)
end

local tostring = tostring

---An address would differ from run to run.
---@param value any
---@return string
function globals.tostring(value)
  local meta = getmetatable(value)
  if value == nil or rank_of_type[type(value)] or (type(meta) == "table" and meta.__tostring) then
    return tostring(value)
  end
  return type(value)
end
