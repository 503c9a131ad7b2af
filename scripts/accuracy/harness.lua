-- What the accuracy scripts share: their arguments, running rackcast, and statistics of the rows that it predicts.
local harness = {}

---@class Row
---@field miss number the logarithm of measured over predicted time
---@field interval number[] the logarithms of its ends over the predicted time
---@field doubts table<string, number> the amounts of models/results/doubts.h
---@field bytes number
---@field fitted boolean

---@param word string
---@return string
local function quoted(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

harness.rackcast = quoted(assert(arg[1], "give the build folder and the data folder") .. "/rackcast")
harness.root = arg[0]:gsub("[^/]*$", "") .. "../.."
harness.data = assert(arg[2], "give the data folder")
if not io.open(harness.data .. "/collectives") then os.exit(77) end -- which CTest takes for a skip

---The command's output by lines. `$data` and `$root` in it are the data folder and the project's.
---@param command string
---@return string[]
function harness.lines(command)
  local script = ("set -o pipefail; data=%s root=%s; %s"):format(quoted(harness.data), quoted(harness.root), command)
  local pipe, lines = assert(io.popen("bash -c " .. quoted(script))), {}
  for line in pipe:lines() do lines[#lines + 1] = line end
  assert(pipe:close(), command)
  return lines
end

---@param path string in the data folder
---@return table<string, string>[] rows by the header's names, without their empty cells
---@return string[] header
function harness.read_table(path)
  local rows, header = {}, nil
  for line in io.lines(harness.data .. "/" .. path) do
    local cells, row = {}, {}
    for cell in (line .. ","):gmatch("([^,]*),") do cells[#cells + 1] = cell end
    for i, name in ipairs(header or {}) do row[name] = cells[i] ~= "" and cells[i] or nil end
    rows[#rows + 1], header = header and row, header or cells
  end
  return rows, header
end

---A path that is removed when the variable that holds it closes.
---@param text string? that the file is to hold
---@return {path: string}
function harness.scratch(text)
  local path = os.tmpname()
  local file <close> = assert(io.open(path, "w"))
  file:write(text or "")
  return setmetatable({ path = path }, { __close = function() os.remove(path) end })
end

---@param path string of a table in the data folder
---@param keeps fun(row: table<string, string|number>): boolean
---@return {path: string} a scratch copy with those rows
function harness.excerpt(path, keeps)
  local copy, rows, header = harness.scratch(), harness.read_table(path)
  local file <close> = assert(io.open(copy.path, "w"))
  file:write(table.concat(header, ","), "\n")
  for _, row in ipairs(rows) do
    local cells, typed = {}, {}
    for i, name in ipairs(header) do cells[i], typed[name] = row[name] or "", tonumber(row[name]) or row[name] end
    if keeps(typed) then file:write(table.concat(cells, ","), "\n") end
  end
  return copy
end

---@param arguments string files and settings, as for a shell
---@return Row[]
function harness.validate(arguments)
  local columns = [[.rows[] | [.measured_s, .predicted_s, .interval_s[], .bytes, .fitted,
    (.doubts | to_entries[] | "\(.key)=\(.value)")] | join(" ")]]
  local rows = {}
  for i, line in ipairs(harness.lines(("%s validate %s --json | jq -r '%s'"):format(harness.rackcast, arguments,
    columns))) do
    local measured, predicted, least, most, bytes, fitted = line:match("(%S+) (%S+) (%S+) (%S+) (%S+) (%S+)")
    rows[i] = { miss = math.log(measured / predicted), bytes = tonumber(bytes), fitted = fitted == "true", doubts = {},
      interval = { math.log(least / predicted), math.log(most / predicted) } }
    for name, amount in line:gmatch("(%S+)=(%S+)") do rows[i].doubts[name] = tonumber(amount) end
  end
  return rows
end

---@param values number[] which it sorts
---@param share number
---@return number
function harness.quantile(values, share)
  table.sort(values)
  local place = 1 + (#values - 1) * share
  local below, above = values[math.floor(place)], values[math.ceil(place)]
  return below + (above - below) * (place % 1)
end

---@param rows Row[]
---@return {median: number, p90: number, inside: number} in percent
function harness.errors(rows)
  local errors, inside = {}, 0
  for i, row in ipairs(rows) do
    errors[i] = 100 * math.abs(math.exp(-row.miss) - 1)
    inside = inside + (row.interval[1] <= row.miss and row.miss <= row.interval[2] and 1 or 0)
  end
  return { median = harness.quantile(errors, 0.5), p90 = harness.quantile(errors, 0.9), inside = 100 * inside / #rows }
end

---@param errors {median: number, p90: number}
---@param limits number[]? the most that each may be
---@return boolean
function harness.keeps_to(errors, limits)
  return not limits or errors.median <= limits[1] and errors.p90 <= limits[2]
end

return harness
