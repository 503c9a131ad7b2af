-- Holds `train` against published runs, and prints Markdown. Exit 1 if a limit is missed.
--
--   lua5.4 scripts/accuracy/training.lua BUILD_FOLDER DATA_FOLDER [--left-out FILE]
--
-- With --left-out, `rackcast calibrate` also fits each stack's constants from neutral ones: to all its runs, and to all
-- but those of each model and of each machine in turn. FILE gets the errors of the runs that were left out, for
-- intervals.lua.
package.path = arg[0]:gsub("[^/]*$", "?.lua")
local harness, training_runs = require("harness"), require("training_runs")

local MEMORY_LIMIT, CHOICE_LIMIT, POWER_LIMIT = 12, 10, 10 -- percent
local CLEAR_LEAD = 1.1 -- of one machine over another, for the order to count

local sets, kept = training_runs.sets, true

local function set_of(path)
  for _, set in ipairs(sets) do
    if set[2] == "training/" .. path then return set end
  end
end

local function percent(miss) return 100 * math.abs(math.exp(miss) - 1) end

local function mean_and_worst(runs, miss_of)
  local sum, worst = 0, 0
  for _, run in ipairs(runs) do
    if not miss_of(run) then return nil end
    sum, worst = sum + percent(miss_of(run)), math.max(worst, percent(miss_of(run)))
  end
  return sum / #runs, worst
end

local function cell(mean, worst) return mean and ("%.1f / %.0f"):format(mean, worst) or "" end

local function report_times()
  print("| runs | stack | count | fitted | each model left out | each machine left out |\n|---|---|--:|--:|--:|--:|")
  for _, set in ipairs(sets) do
    local function without(key)
      return cell(mean_and_worst(set.runs, function(run) return (run.without or {})[key] end))
    end
    local mean, worst = mean_and_worst(set.runs, function(run) return run.miss end)
    print(("| %s | `%s` | %d | %s | %s | %s |"):format(set[1], set[3], #set.runs, cell(mean, worst), without("model"),
      without("machine")))
    kept = kept and mean <= (set.limit or math.huge)
  end
end

---Runs are compared by a GPU's time for a sequence.
local function report_order()
  local costs, pairs_seen, right = {}, 0, 0
  for _, set in ipairs(sets) do
    for _, run in ipairs(set[2] == "training/megatron_bridge" and set.runs or {}) do
      local cost = run.seconds * run.row.gpus / run.row.global_batch
      costs[#costs + 1] = { run = run, measured = cost, predicted = cost * math.exp(run.miss) }
    end
  end
  for _, a in ipairs(costs) do
    for _, b in ipairs(costs) do
      if a.run.model == b.run.model and a.run.machine ~= b.run.machine and a.measured > CLEAR_LEAD * b.measured then
        pairs_seen, right = pairs_seen + 1, right + (a.predicted > b.predicted and 1 or 0)
      end
    end
  end
  print(("\nOf the %d pairs of Megatron-Bridge's runs of one model on two machines that differ by a tenth, "
    .. "%d are in the measured order."):format(pairs_seen, right))
  kept = kept and right == pairs_seen
end

---How much slower than the measured best the layout is that rackcast ranks first, for each model and number of GPUs.
local function choice_errors(runs, miss_of)
  local contests, losses = {}, {}
  for _, run in ipairs(runs) do
    local key, predicted = run.model .. " " .. run.row.gpus, run.seconds * math.exp(miss_of(run))
    local contest = contests[key] or { best = math.huge, least = math.huge }
    contests[key], contest.best = contest, math.min(contest.best, run.seconds)
    if predicted < contest.least then contest.least, contest.chosen = predicted, run.seconds end
  end
  for _, contest in pairs(contests) do losses[#losses + 1] = 100 * (contest.chosen / contest.best - 1) end
  return harness.quantile(losses, 0.5), harness.quantile(losses, 1), #losses
end

local function memory_errors(runs, stack)
  local errors = {}
  for i, prediction in ipairs(select(2, training_runs.misses(runs, function() return "stack=" .. stack end))) do
    errors[i] = percent(math.log(prediction.memory / runs[i].memory))
  end
  return harness.quantile(errors, 0.5), harness.quantile(errors, 0.9)
end

local function report_nanotron()
  local set = set_of("ultrascale")
  local all = training_runs.of(set, function() return true end)
  local median, p90 = memory_errors(all, "nanotron")
  print(("\nThe peak memory of all %d runs of nanotron is off by %.1f %% at the median and %.0f %% at the 90th "
    .. "percentile; its `activation_factor` was set from them."):format(#all, median, p90))
  print(("With `stack=nemo`, which keeps less, its contenders are off by %.0f %% at the median."):format(
    (memory_errors(set.runs, "nemo"))))
  local loss, worst, contests = choice_errors(set.runs, function(run) return (run.without or {}).model or run.miss end)
  print(("Among its contenders with one model on as many GPUs, the layout that rackcast ranks first%s is %.1f %% "
    .. "slower than the measured best at the median of %d such groups, and %.0f %% at worst."):format(
    set.runs[1].without and ", with that model left out," or "", loss, contests, worst))
  kept = kept and median <= MEMORY_LIMIT and loss <= CHOICE_LIMIT
end

local function report_power()
  local metered, words
  for _, row in ipairs((harness.read_table("training/mlperf_v40_node_power.csv"))) do
    metered = metered or row.benchmark == "gpt3" and tonumber(row.node_mean_w)
  end
  for _, run in ipairs(set_of("mlperf_v40_gpt3").runs) do words = run.row.note:match("^smc") and run.words or words end
  local function figure(settings, key)
    return tonumber(harness.lines(("%s run train %s --json | jq '%s'"):format(harness.rackcast, settings, key))[1])
  end
  -- The fabric's power is what 64 nodes idle at beyond 64 times one.
  local watts = figure("gpus=8", ".idle_power_w") + figure(words, "(.energy_j / .time_s - .idle_power_w) / .nodes")
  print(("\nA node of the metered MLPerf run drew %.2f kW on average; rackcast gives %.2f kW.")
    :format(metered / 1e3, watts / 1e3))
  kept = kept and percent(math.log(watts / metered)) <= POWER_LIMIT
end

---The words of the constants that fit the sample without each model or machine, and under "" with all of them.
local function fits_without(stack, sample, key)
  local runs <close> = training_runs.table_of(sample)
  local neutral <close> = training_runs.neutral_platform(stack, "ideal")
  local fitted <close> = harness.scratch()
  local command = [[%s calibrate %s platform=%s leave_out=of_%s -o %s --json |
    jq -r '.software[0].without | to_entries[] | "\(.key) \(.value)"']]
  local words, all = {}, {}
  for _, line in ipairs(harness.lines(command:format(harness.rackcast, runs.path, neutral.path, key, fitted.path))) do
    words[line:match("%S+")] = line:match(" (.*)")
  end
  for line in io.lines(fitted.path) do
    local name, value = line:match('<default name="(%S+)" value="(%S+)" source')
    all[#all + 1] = name and name .. "=" .. value
  end
  words[""] = table.concat(all, " ")
  return words
end

---Sets run.without[key] for each run: its miss under constants that were fitted without the runs that share that key.
local function leave_out(stack, runs, sample, key)
  local differ = false
  for _, run in ipairs(runs) do differ = differ or run[key] ~= runs[1][key] end
  if not differ then return end
  local words = fits_without(stack, sample, key)
  io.stderr:write(("stack=%s %s\n"):format(stack, words[""]))
  local function words_of(run) return ("stack=%s %s"):format(stack, words[run[key]] or words[""]) end
  for i, miss in ipairs((training_runs.misses(runs, words_of))) do runs[i].without[key] = miss end
end

local function fit_stacks()
  for _, stack in ipairs { "nemo", "fsdp", "nanotron", "pytorch", "megatron-2022" } do
    local runs, sample = {}, {}
    for _, set in ipairs(sets) do
      for i, run in ipairs(set[3] == stack and set.runs or {}) do
        runs[#runs + 1], run.without = run, {}
        local is_sampled = (i - 1) % (set.stride or 1) == 0 and not (set.is_slow and set.is_slow(run.row))
        sample[#sample + 1] = is_sampled and run or nil
      end
    end
    leave_out(stack, runs, sample, "model")
    leave_out(stack, runs, sample, "machine")
  end
end

local function as_plain_pytorch() return "stack=pytorch h100-sxm.memory=1TB" end

---A line for each run and doubt: its group, the doubt with its amount, and the logarithm of measured over predicted.
---Where a run on the H100 is predicted as if it were eager PyTorch, the program was not fitted to its software.
local function save_doubts(path)
  local file <close> = assert(io.open(path, "w"))
  for _, set in ipairs(sets) do
    local on_h100 = {}
    for i = 1, #set.runs, set.stride or 1 do
      local run = set.runs[i]
      on_h100[#on_h100 + 1] = run.machine == "dgx-h100" and set[3] ~= "pytorch" and run or nil
      local miss = run.without.machine or run.without.model
      file:write(("%s-%s fitted_program 1 %g\n"):format(set[2], run.machine, -miss))
    end
    local misses, predictions = training_runs.misses(on_h100, as_plain_pytorch)
    for i, miss in ipairs(misses) do
      file:write(("%s program %g %g\n"):format(set[2], predictions[i].kernel_share, -miss))
    end
  end
end

for _, set in ipairs(sets) do set.runs = training_runs.of(set) end
if arg[3] == "--left-out" then
  fit_stacks()
  save_doubts(assert(arg[4], "give a file after --left-out"))
end
for _, set in ipairs(sets) do
  for i, miss in ipairs((training_runs.misses(set.runs, function() return "stack=" .. set[3] end))) do
    set.runs[i].miss = miss
  end
end
report_times()
report_order()
report_nanotron()
report_power()
os.exit(kept)
