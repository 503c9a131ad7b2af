-- Holds packets against BookSim 2 and htsim, and the default back end against packets. Prints Markdown tables, or with
-- a third argument every row too. Exit 1 if a limit is missed.
--
--   lua5.4 scripts/accuracy/packets.lua BUILD_FOLDER DATA_FOLDER [--rows]
package.path = arg[0]:gsub("[^/]*$", "?.lua")
local harness = require("harness")

local BOOKSIM_ENDS = 4e-9 -- its links from a node to its router and back
local LAST_ACKNOWLEDGEMENT = 6.03e-6 -- which htsim waits for

local KNOWN_MISSES = 6 -- of htsim's figures; docs/accuracy.md explains them

local kept = true

---@param words string after `rackcast run`
---@param filter string for jq
---@return number ...
local function figures_of(words, filter)
  local lines = harness.lines(("%s run %s --json | jq '%s'"):format(harness.rackcast, words, filter))
  for i, line in ipairs(lines) do lines[i] = tonumber(line) or 0 end
  return table.unpack(lines)
end

---@param ours number
---@param theirs number
---@return number in percent
local function error_of(ours, theirs) return 100 * math.abs(ours / theirs - 1) end

---@param ... any
local function show_row(...)
  if arg[3] then io.stderr:write(table.concat({ ... }, "\t"), "\n") end
end

---@param title string
---@param errors number[]
---@param limit {median: number?, worst: number?}
local function report(title, errors, limit)
  local median, worst = harness.quantile(errors, 0.5), harness.quantile(errors, 1)
  print(("| %s | %d | %.1f %% | %.0f %% |"):format(title, #errors, median, worst))
  kept = kept and median <= (limit.median or math.huge) and worst <= (limit.worst or math.huge)
end

local function compare_with_booksim()
  local latencies, saturations, collapses = {}, {}, {}
  for _, row in ipairs(harness.read_table("packets/booksim.csv")) do
    local words = ("load platform=ideal bandwidth=1GB/s latency=3ns size=%d packet_size=%d port_buffer=%d topology=%s "
      .. "dims=%s pattern=%s virtual_channels=%d load=%s duration=20us"):format(row.packet_flits, row.packet_flits,
      row.buffer_flits, row.topology, row.dims, row.pattern, row.virtual_channels, row.offered_load)
    local latency, accepted = figures_of(words, ".metrics | .latency.mean, .accepted")
    local cycles = (latency + BOOKSIM_ENDS) * 1e9
    show_row(row.topology, row.dims, row.pattern, row.virtual_channels, row.offered_load, row.accepted_load,
      ("%.3f"):format(accepted), row.latency_cycles or "", ("%.1f"):format(cycles))
    if row.latency_cycles then
      latencies[#latencies + 1] = error_of(cycles, row.latency_cycles)
    elseif tonumber(row.offered_load) == 1 then
      table.insert(row.pattern == "uniform" and saturations or collapses, error_of(accepted, row.accepted_load))
    end
  end
  report("BookSim: mean latency below saturation", latencies, { median = 10 })
  report("BookSim: saturation, uniform traffic", saturations, { worst = 15 })
  report("BookSim: throughput at full load, other patterns", collapses, {})
end

---@param row table<string, string>
---@return string
local function htsim_words(row)
  local control = ("cable.buffer=%s"):format(row.pfc_xoff_bytes)
  if row.transport == "nscc" then
    control = ("cable.flow_control=lossy cable.congestion_control=nscc cable.buffer=%s cable.ecn_min=%s "
      .. "cable.ecn_max=%s"):format(row.trim_queue_bytes, row.ecn_min_bytes, row.ecn_max_bytes)
  end
  return ("$root/scripts/accuracy/htsim_flows.lua platform=$root/scripts/accuracy/htsim.xml backend=packets case=%s "
    .. "size=%s nodes=%s switch_ports=%s %s %s"):format(row.case, row.flow_bytes, row.hosts, row.switch_ports, control,
    ({ adaptive = "routing=adaptive", spray = "routing=adaptive cable.spraying=round-robin" })[row.routing]
      or "routing=hashed")
end

local COLUMNS = { "mean_fct_us", "last_fct_us", "victim_fct_us" }

---Runs of one setting differ only in their seeds. Returns each setting's figures, ours and htsim's, by column.
---@return {title: string, ours: table<string, number[]>, theirs: table<string, number[]>}[]
local function run_htsim_cases()
  local settings = {}
  for _, row in ipairs(harness.read_table("packets/htsim.csv")) do
    local words = htsim_words(row)
    if not settings[words] then
      settings[words] = { title = table.concat({ row.case, row.transport, row.routing, row.pfc_xoff_bytes }, " "),
        ours = { {}, {}, {} }, theirs = { {}, {}, {} } }
      settings[#settings + 1] = settings[words]
    end
    local ours = { figures_of(words .. " seed=" .. row.seed,
      ".metrics | .completion.mean, .completion.max, .victim.mean") }
    for i, column in ipairs(COLUMNS) do
      if row[column] then
        table.insert(settings[words].ours[i], (ours[i] + LAST_ACKNOWLEDGEMENT) * 1e6)
        table.insert(settings[words].theirs[i], tonumber(row[column]))
      end
    end
  end
  return settings
end

local function compare_with_htsim()
  local errors, misses = { {}, {}, {} }, 0
  for _, setting in ipairs(run_htsim_cases()) do
    for i, column in ipairs(COLUMNS) do
      local theirs = setting.theirs[i]
      if #theirs > 0 then
        local ours, middle = harness.quantile(setting.ours[i], 0.5), harness.quantile(theirs, 0.5)
        table.insert(errors[i], error_of(ours, middle))
        misses = misses + ((error_of(ours, middle) <= 15 or ours >= theirs[1] and ours <= theirs[#theirs]) and 0 or 1)
        show_row(setting.title, column, theirs[1], middle, theirs[#theirs], ("%.1f"):format(ours))
      end
    end
  end
  report("htsim: mean completion time", errors[1], { median = 15 })
  report("htsim: last completion", errors[2], { median = 15 })
  report("htsim: the victim of an incast", errors[3], { median = 15 })
  return misses
end

print("| | cases | median | worst |\n|---|--:|--:|--:|")
compare_with_booksim()
local misses = compare_with_htsim()
print(("\nOf htsim's figures, %d are off by over 15 %% and outside its range over seeds."):format(misses))
os.exit(kept and misses <= KNOWN_MISSES)
