-- Predicts published runs of inference servers, and prints Markdown. Exit 1 if a limit is missed.
--
--   lua5.4 scripts/accuracy/serving.lua BUILD_FOLDER DATA_FOLDER [REPORT]
--
-- With a REPORT it also predicts each model with constants that were fitted without it. That is the JSON of `rackcast
-- calibrate`, which takes half an hour to make if the file is not there yet. Its `constants` are the stock ones.
local folder = arg[0]:gsub("[^/]*$", "")
package.path = folder .. "?.lua;" .. folder .. "../../scenarios/lib/?.lua"
local harness, stacks = require("harness"), require("serving_stacks")

local PLATFORMS = { ["h100-sxm"] = "dgx-h100", ["h200-sxm"] = "dgx-h200", b200 = "dgx-b200", b300 = "dgx-b300",
  gb200 = "gb200-nvl72", gb300 = "gb300-nvl72" }
local COLUMNS = "model platform stack precision input_tokens output_tokens length_spread concurrency tp ep "
  .. "attention_dp gpus prefill_workers prefill_tp prefill_ep prefill_attention_dp decode_workers ttft_s tpot_s"
local MOST_FITTED_TOKENS = 2 ^ 21 -- of output in one turn of all clients; larger runs are slow to simulate
local GOLDEN = (math.sqrt(5) - 1) / 2 -- its multiples pick rows evenly, whatever their period
local LEAST_INSIDE = 80 -- percent of the times per output token that their 90 % intervals hold

---`limits` are the most that the median errors may be, in percent. A `share` of the rows is fitted to. The time to the
---first token is not fitted where the client is unknown, or where it is a small difference of two large times.
local tables = {
  { "llama3.1-70b", share = 0.15, fits_ttft = true, limits = { tpot = 7, ttft = 25 } },
  { "llama3.1-8b", share = 0.2, limits = { tpot = 7 } },
  { "deepseek-v3", share = 0.35, fits_ttft = true, limits = { tpot = 10, ttft = 40 } },
  { "deepseek-v3-disaggregated", share = 0.3, limits = { throughput = 15 } },
}

local function table_of(rows, columns)
  local header = columns:gsub(" ", ",")
  local lines = { header }
  for i, row in ipairs(rows) do lines[i + 1] = header:gsub("[^,]+", function(name) return row[name] or "" end) end
  return harness.scratch(table.concat(lines, "\n") .. "\n")
end

local function throughput(row, ttft, tpot)
  return 1 / (ttft + row.output_tokens * (1 - row.length_spread / 2) * tpot)
end

---Rows for harness.errors, by figure. A row that has no prediction fails the script.
local function predict(rows, columns)
  local file <close> = table_of(rows, columns)
  local filter = '.rows[] | [.column, .measured_s, .predicted_s] + .interval_s | join(" ")'
  local figures, times = { tpot = {}, ttft = {}, throughput = {} }, { tpot = {}, ttft = {} }
  local command = ("%s validate %s --json | jq -r '%s'"):format(harness.rackcast, file.path, filter)
  for _, line in ipairs(harness.lines(command)) do
    local name, measured, predicted, least, most = line:match("(%a+)_s (%S+) (%S+) (%S+) (%S+)")
    table.insert(times[name], predicted)
    table.insert(figures[name],
      { miss = math.log(measured / predicted), interval = { math.log(least / predicted), math.log(most / predicted) } })
  end
  for i, row in ipairs(rows) do
    figures.throughput[i] = { interval = { 0, 0 },
      miss = math.log(throughput(row, row.ttft_s, row.tpot_s) / throughput(row, times.ttft[i], times.tpot[i])) }
  end
  return figures
end

local function neutral_words()
  local words = {}
  for _, constant in ipairs(stacks.constants) do
    words[constant.name] = stacks.neutral[constant.name] .. (({ time = "s", rate = "B/s" })[constant.type] or "")
  end
  return words
end

local function neutral_platform()
  local defaults, parts = "", {}
  for name, value in pairs(neutral_words()) do
    defaults = defaults .. ('<default name="%s" value="%s"/>'):format(name, value)
  end
  for i, stack in ipairs(stacks.names) do
    parts[i] = ('<software scenario="serve"><for name="stack" value="%s"/>%s</software>'):format(stack, defaults)
  end
  return harness.scratch('<platform name="neutral" format="1" extends="ideal">' .. table.concat(parts) .. "</platform>")
end

local function sample()
  local list = {}
  for _, own in ipairs(tables) do
    for i, row in ipairs(own.rows) do
      if i * GOLDEN % 1 < own.share and row.concurrency * row.output_tokens <= MOST_FITTED_TOKENS then
        list[#list + 1] = setmetatable({ ttft_s = not own.fits_ttft and "" or nil }, { __index = row })
      end
    end
  end
  return list
end

---Writes the report of a fit from the neutral constants, unless that is there already.
local function fit(report)
  if io.open(report) then return end
  local runs <close> = table_of(sample(), COLUMNS)
  local neutral <close> = neutral_platform()
  local fitted <close> = harness.scratch()
  harness.lines(("%s calibrate %s platform=%s leave_out=model -o %s --json > %s.part && mv %s.part %s"):format(
    harness.rackcast, runs.path, neutral.path, fitted.path, report, report, report))
end

---Gives each row the constants of the fit without its model. A stack that no other model ran on has the neutral ones.
local function rows_left_out(rows, report)
  local filter = [[.software[] | .for.stack as $stack | .without | to_entries[] | "\($stack) \(.key) \(.value)"]]
  local fits, list = {}, {}
  for _, line in ipairs(harness.lines(("jq -r '%s' %s"):format(filter, report))) do
    local words = {}
    for name, value in line:gmatch("(%S+)=(%S+)") do words[name] = value end
    fits[line:match("%S+ %S+")] = words
  end
  for i, row in ipairs(rows) do
    list[i] = {}
    for _, cells in ipairs { row, fits[row.stack .. " " .. row.model] or neutral_words() } do
      for name, value in pairs(cells) do list[i][name] = value end
    end
  end
  return list
end

local report, kept, all_columns = arg[3], true, COLUMNS
for _, constant in ipairs(stacks.constants) do all_columns = all_columns .. " " .. constant.name end
for _, own in ipairs(tables) do
  own.rows = harness.read_table("serving/" .. own[1] .. ".csv")
  for _, row in ipairs(own.rows) do row.platform = PLATFORMS[row.gpu] end
end
if report then fit(report) end

local function print_row(own, constants, figures)
  local cells = {}
  for i, name in ipairs { "tpot", "ttft", "throughput" } do
    local errors = harness.errors(figures[name])
    cells[i] = ("%.1f / %.0f"):format(errors.median, errors.p90)
    cells[3 + i] = name ~= "throughput" and ("%.0f %%"):format(errors.inside) or nil
    kept = kept and (constants ~= "stock" or errors.median <= (own.limits[name] or math.huge))
  end
  kept = kept and harness.errors(figures.tpot).inside >= LEAST_INSIDE
  print(("| %s | %d | %s | %s |"):format(own[1], #own.rows, constants, table.concat(cells, " | ")))
end

print("| table | rows | constants | `tpot` | `ttft` | throughput | `tpot` inside its interval | `ttft` inside |\n"
  .. "|---|--:|---|--:|--:|--:|--:|--:|")
for _, own in ipairs(tables) do
  print_row(own, "stock", predict(own.rows, COLUMNS))
  if report then print_row(own, "its model left out", predict(rows_left_out(own.rows, report), all_columns)) end
end
os.exit(kept)
