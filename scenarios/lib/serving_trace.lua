-- A CSV file of requests: when each arrives, and its lengths.
local traces = {}

---@class serving.Arrival
---@field time number seconds after the first
---@field input integer
---@field output integer
---@field cached integer?

local MOST_TOKENS, LONGEST_SECONDS = 2 ^ 24, 1e8

-- The first name of each is the manual's, and the others are those of Azure's, BurstGPT's and Vidur's traces.
local LENGTHS = {
  input = { "input_tokens", "prompt_tokens", "input_length", "contexttokens", "request_tokens", "num_prefill_tokens" },
  output = { "output_tokens", "completion_tokens", "output_length", "generatedtokens", "response_tokens",
    "num_decode_tokens" },
  cached = { "cached_tokens" },
}
local SECONDS = { arrival_s = 1, arrival_ms = 1e-3, arrived_at = 1, timestamp_s = 1, timestamp_ms = 1e-3 }

local function columns()
  local list = { { "timestamp", "text" } }
  for name in pairs(SECONDS) do list[#list + 1] = { name, "number" } end
  for _, names in pairs(LENGTHS) do
    for _, name in ipairs(names) do list[#list + 1] = { name, "count" } end
  end
  return list
end

---Days since the start of March in the year 0, which puts each leap day at the end of a year.
local function day_number(year, month, day)
  year, month = month <= 2 and year - 1 or year, (month + 9) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day
end

---Whole seconds and their fraction are kept apart, so that microseconds survive.
local function seconds_of_date(text)
  local year, month, day, hour, minute, second, zone =
    text:match("^(%d%d%d%d)[-/.](%d%d?)[-/.](%d%d?)[T ]+(%d%d?):(%d%d):(%d%d[.,]?%d*)%s*(.*)$")
  if not year then return nil end
  local sign, hours, minutes = zone:match("^([+-])(%d%d):?(%d?%d?)$")
  local is_valid = tonumber(month) >= 1 and tonumber(month) <= 12 and tonumber(day) <= 31 and tonumber(hour) <= 24
  if not is_valid or not (sign or zone == "" or zone == "Z" or zone == "UTC") then return nil end
  local offset = sign and (sign .. "1") * (60 * hours + (tonumber(minutes) or 0)) or 0
  return 60 * (60 * (24 * day_number(tonumber(year), tonumber(month), tonumber(day)) + hour) + minute - offset),
    tonumber((second:gsub(",", ".")))
end

local function time_of(row, refuse)
  for name, unit in pairs(SECONDS) do
    if row[name] then return 0, row[name] * unit end
  end
  if not row.timestamp then refuse("no arrival time is given; the column is arrival_s, arrival_ms or timestamp") end
  local whole, seconds = seconds_of_date(row.timestamp)
  if whole then return whole, seconds end
  if row.timestamp:match("^[%d.,]+$") then
    refuse("the timestamp is a number with no unit; name its column arrival_s or arrival_ms")
  end
  refuse(("'%.40s' is no time with the year first, such as 2025-03-01 12:00:00.25"):format(row.timestamp))
end

local function length_of(row, kind, refuse)
  for _, name in ipairs(LENGTHS[kind]) do
    if row[name] and row[name] > MOST_TOKENS then refuse(("%s is above the limit of %d"):format(name, MOST_TOKENS)) end
    if row[name] then return row[name] end
  end
  if kind ~= "cached" then refuse(("this row has no %s"):format(LENGTHS[kind][1])) end
end

---In the order of their arrival. A request with no input or no output failed, and is left out.
---@param path string
---@param most integer? keeps the first so many
---@return serving.Arrival[]
function traces.read(path, most)
  local arrivals, origin, line = {}, nil, 0
  local function refuse(text) error(("%s:%d: %s"):format(path, line, text), 0) end
  for _, row in ipairs(files.csv(path, columns())) do
    line = row.line
    local whole, seconds = time_of(row, refuse)
    origin = origin or whole
    local arrival = { time = whole - origin + seconds, input = length_of(row, "input", refuse),
      output = length_of(row, "output", refuse), cached = length_of(row, "cached", refuse) }
    if (arrival.cached or 0) > arrival.input then refuse("cached_tokens exceeds input_tokens") end
    if arrival.input > 0 and arrival.output > 0 then arrivals[#arrivals + 1] = arrival end
  end
  if not arrivals[1] then error(path .. ": it has no request with both an input and an output", 0) end
  table.sort(arrivals, function(a, b) return a.time < b.time end)
  local kept, first = table.move(arrivals, 1, math.min(#arrivals, most or #arrivals), 1, {}), arrivals[1].time
  for _, arrival in ipairs(kept) do arrival.time = arrival.time - first end
  if kept[#kept].time > LONGEST_SECONDS then
    error(path .. ": its arrivals span over three years; are they in the unit that the column names?", 0)
  end
  return kept
end

return traces
