-- Fits the widths of the intervals to errors on published measurements, writes them to models/results/doubts.c, and
-- prints a Markdown table of how they hold on each cluster when it is left out. Exit 1 unless they hold 85 to 95 %.
--
--   lua5.4 scripts/accuracy/intervals.lua BUILD_FOLDER DATA_FOLDER TRAINING_ERRORS
--
-- TRAINING_ERRORS is the file that training.lua --left-out writes.
-- Each end of the interval is a quantile regression on the doubts.
package.path = arg[0]:gsub("[^/]*$", "?.lua")
local harness, clusters, splits = require("harness"), require("clusters"), require("splits")

local TAIL = 0.04 -- of the fitted rows, beyond each end; under 5 %, as a new cluster falls outside more often
local PRIOR = 0.02 -- draws a width that few rows bear on to the common one
local FASTER, SLOWER = -1, 1

---@alias Widths table<string, number>
---@alias Sample {name: string, rows: Row[]}[] by cluster

---@param sample Sample
---@param name string
---@param rows Row[]
local function add_rows(sample, name, rows)
  local cluster
  for _, known in ipairs(sample) do cluster = known.name == name and known or cluster end
  if not cluster then
    cluster = { name = name, rows = {} }
    sample[#sample + 1] = cluster
  end
  table.move(rows, 1, #rows, #cluster.rows + 1, cluster.rows)
end

---@param row Row
---@return string[] sorted, so that sums do not depend on the order of a hash table
local function doubts_of(row)
  if not row.names then
    row.names = {}
    for name in pairs(row.doubts) do row.names[#row.names + 1] = name end
    table.sort(row.names)
  end
  return row.names
end

---@param row Row
---@param widths Widths
---@return number
local function width_of(row, widths)
  local squares = 0
  for _, name in ipairs(doubts_of(row)) do squares = squares + (row.doubts[name] * widths[name]) ^ 2 end
  return math.sqrt(squares)
end

---The rows of one cluster err together, so n of them count as sqrt(n).
---@param cluster {rows: Row[]}
---@return number
local function row_weight(cluster) return 1 / math.sqrt(#cluster.rows) end

---@param terms {row: Row, weight: number}[]
---@param widths Widths
---@param side integer
---@return number
local function pinball_loss(terms, widths, side)
  local loss = 0
  for _, term in ipairs(terms) do
    local beyond = side * term.row.miss - width_of(term.row, widths)
    loss = loss + term.weight * (beyond > 0 and (1 - TAIL) * beyond or -TAIL * beyond)
  end
  return loss
end

---@param sample Sample
---@param left_out table?
---@param side integer
---@return Widths
local function fit_side(sample, left_out, side)
  local terms, names, misses, widths = {}, {}, {}, {}
  for _, cluster in ipairs(sample) do
    for _, row in ipairs(cluster.rows) do
      for _, name in ipairs(doubts_of(row)) do
        if not terms[name] then terms[name], names[#names + 1] = {}, name end
        if cluster ~= left_out then table.insert(terms[name], { row = row, weight = row_weight(cluster) }) end
      end
      misses[#misses + 1] = cluster ~= left_out and math.abs(row.miss) or nil
    end
  end
  local common = harness.quantile(misses, 0.75)
  for _, name in ipairs(names) do widths[name] = common end
  local function cost(name)
    return pinball_loss(terms[name], widths, side) + PRIOR * math.log(widths[name] / common) ^ 2
  end
  for round = 1, 40 do
    local step = math.exp(0.5 * 0.9 ^ round)
    for _, name in ipairs(names) do
      local start, least = widths[name], cost(name)
      local best = start
      for _, tried in ipairs({ start * step, start / step }) do
        widths[name] = tried
        local own = cost(name)
        if own < least then best, least = tried, own end
      end
      widths[name] = best
    end
  end
  return widths
end

---Returns the widths from all clusters, and sets each row's interval to what the other clusters alone give it.
---@param sample Sample
---@param side integer
---@return Widths
local function fit_and_try(sample, side)
  for _, cluster in ipairs(sample) do
    local widths = fit_side(sample, cluster, side)
    for _, row in ipairs(cluster.rows) do row.interval[side == FASTER and 1 or 2] = side * width_of(row, widths) end
  end
  return fit_side(sample, nil, side)
end

---@param title string
---@param sample Sample
---@return boolean whether the intervals hold 85 to 95 % of the rows
local function report(title, sample)
  local all, least, most, well_held = {}, {}, {}, 0
  for _, cluster in ipairs(sample) do
    table.move(cluster.rows, 1, #cluster.rows, #all + 1, all)
    well_held = well_held + (harness.errors(cluster.rows).inside >= 80 and 1 or 0)
  end
  for i, row in ipairs(all) do least[i], most[i] = math.exp(row.interval[1]), math.exp(row.interval[2]) end
  local inside = harness.errors(all).inside
  print(("| %s | %d | %.0f %% | %d of %d | %+.0f to %+.0f %% |"):format(title, #all, inside, well_held, #sample,
    100 * harness.quantile(least, 0.5) - 100, 100 * harness.quantile(most, 0.5) - 100))
  return inside >= 85 and inside <= 95
end

---@param faster Widths
---@param slower Widths
local function write_widths(faster, slower)
  local header <close> = assert(io.open(harness.root .. "/models/results/doubts.h"))
  local lines = {}
  for constant in header:read("a"):match("enum doubt {(.-)DOUBT_COUNT"):gmatch("\n    ([%u_]+),") do
    local name = constant:lower()
    assert(faster[name], "no row has the doubt " .. name)
    lines[#lines + 1] = ('    [%s] = {"%s", %.2g, %.2g},\n'):format(constant, name, faster[name], slower[name])
  end
  local source <close> = assert(io.open(harness.root .. "/models/results/doubts.c", "w"))
  source:write("/* Written by scripts/accuracy/intervals.lua, from errors on published measurements. */\n",
    '#include "models/results/doubts.h"\n\nconst struct doubt_width doubt_widths[DOUBT_COUNT] = {\n',
    table.concat(lines), "};\n")
end

local stock, calibrated, programs = {}, {}, { program = {}, fitted_program = {} }
for _, list in ipairs({ clusters.collectives, clusters.others }) do
  for _, known in ipairs(list) do add_rows(stock, known.cluster or known[1], clusters.predict(known)) end
end
for _, list in ipairs({ splits.reported, splits.further }) do
  for _, split in ipairs(list) do
    local rows = {}
    for _, row in ipairs((splits.predict(split))) do rows[#rows + 1] = row.doubts.scatter and row or nil end
    add_rows(calibrated, clusters.named(split[1]).cluster or split[1], rows)
  end
end
for line in io.lines((assert(arg[3], "give the file that training.lua --left-out has written"))) do
  local cluster, doubt, amount, miss = line:match("(%S+) (%S+) (%S+) (%S+)")
  local row = { miss = tonumber(miss), doubts = { [doubt] = tonumber(amount) }, interval = {} }
  add_rows(programs[doubt], cluster, { row })
end

local widths, kept = { [FASTER] = {}, [SLOWER] = {} }, true
print("| predictions | rows | held | clusters with 80 % held | median width |\n|---|--:|--:|--:|--:|")
for _, kind in ipairs({ { "uncalibrated", stock }, { "calibrated", calibrated },
  { "training steps", programs.fitted_program }, { "the same with the wrong software", programs.program } }) do
  for side, all in pairs(widths) do
    for name, width in pairs(fit_and_try(kind[2], side)) do all[name] = width end
  end
  kept = report(kind[1], kind[2]) and kept
end
write_widths(widths[FASTER], widths[SLOWER])
os.exit(kept)
