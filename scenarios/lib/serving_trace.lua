-- A CSV file of requests: when each arrives, and its lengths.
local timestamps = require "timestamps"

local traces = {}

---@class serving.Arrival
---@field time number seconds after the first
---@field input integer
---@field output integer
---@field cached integer?

local MOST_TOKENS, LONGEST_SECONDS = 2 ^ 24, 1e8

-- The first name of each is the manual's, and the others are those of Azure's, BurstGPT's and Vidur's traces.
local LENGTHS = {
  input = { "input_tokens", "prompt_tokens", "input_length", "contexttokens", "context_tokens",
    "request_tokens", "num_prefill_tokens" },
  output = { "output_tokens", "completion_tokens", "output_length", "generatedtokens", "generated_tokens",
    "response_tokens", "num_decode_tokens" },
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

---Dates are made into seconds for all rows at once, as only all of them tell the day from the month.
local function times_of(rows, refuse)
  local column = "timestamp"
  for name in pairs(SECONDS) do column = rows[1] and rows[1][name] and name or column end
  local times = {}
  for i, row in ipairs(rows) do
    times[i] = row[column] or refuse(row, "no arrival time is given; its column is arrival_s, arrival_ms or timestamp")
    if SECONDS[column] then
      times[i] = times[i] * SECONDS[column]
    elseif times[i]:match("^[%d.,]+$") then
      refuse(row, "the timestamp is a number with no unit; name its column arrival_s or arrival_ms")
    end
  end
  if SECONDS[column] then return times end
  local seconds, at, fault = timestamps.seconds(times)
  return seconds or refuse(rows[at], fault)
end

local function length_of(row, kind, refuse)
  for _, name in ipairs(LENGTHS[kind]) do
    if row[name] and row[name] > MOST_TOKENS then
      refuse(row, ("%s is above the limit of %d"):format(name, MOST_TOKENS))
    end
    if row[name] then return row[name] end
  end
  if kind ~= "cached" then refuse(row, ("this row has no %s"):format(LENGTHS[kind][1])) end
end

---In the order of their arrival. A request with no input or no output failed, and is left out.
---@param path string
---@param most integer? keeps the first so many
---@return serving.Arrival[]
function traces.read(path, most)
  local function refuse(row, text) error(("%s:%d: %s"):format(path, row.line, text), 0) end
  local rows, arrivals = files.csv(path, columns()), {}
  local times = times_of(rows, refuse)
  for i, row in ipairs(rows) do
    local arrival = { time = times[i], input = length_of(row, "input", refuse),
      output = length_of(row, "output", refuse), cached = length_of(row, "cached", refuse) }
    if (arrival.cached or 0) > arrival.input then refuse(row, "cached_tokens exceeds input_tokens") end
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
