-- Calibrates on small training runs, predicts the larger ones, and prints Markdown. Exit 1 if a limit is missed.
--
--   lua5.4 scripts/accuracy/job_runs.lua BUILD_FOLDER DATA_FOLDER [--all]
--
-- Without --all it makes only the first fit of each table that has a limit.
package.path = arg[0]:gsub("[^/]*$", "?.lua")
local harness, training_runs = require("harness"), require("training_runs")

local LEAST_INSIDE = 80 -- percent of a table's larger runs that their 90 % intervals hold, in its first fit

---Keeps those of the small runs whose place among them, from 1, passes the test.
local function by_place(test) return function(_, place) return test(place) end end

local function every_third(first) return by_place(function(place) return place % 3 == first % 3 end) end
local function all() return true end

---`limit` is the most that the median error may be, in percent. A `lopsided` choice of runs is held to it only from the
---stock constants: from neutral ones it is known to miss, and is there to show by how much.
local tables = {
  { "mpt_fsdp_h100", "fsdp", "dgx-h100", most_gpus = 8, limit = 5, fits = {
    { "every third on 8 GPUs", every_third(1) },
    { "the same, from the second", every_third(2) },
    { "the same, from the third", every_third(3) },
    { "the first 15 on 8 GPUs: 7B to 30B", by_place(function(place) return place <= 15 end), lopsided = true },
    { "the last 15: 760M to 3B, half in fp8", by_place(function(place) return place > 29 end),
      lopsided = true },
  } },
  { "ultrascale", "nanotron", "generic", words = "network=efa nic_rate=400Gbps", most_gpus = 16, limit = 12,
    counts = function(row) return row.contender == 1 end, checks_stock = false, fits = {
      { "the contenders on up to 16 GPUs", function(row) return row.contender == 1 end },
      { "all on up to 16 GPUs, outliers too", all },
    } },
  { "dgxc_h100", "nemo", "dgx-h100", most_gpus = 64, fits = { { "all on up to 64 GPUs", all } } },
}

local function excerpt(own, keeps) return harness.excerpt(("training/%s.csv"):format(own[1]), keeps) end

---The errors on the larger runs before and after a fit, and how many runs it had.
local function predict(own, keeps, platform)
  local place, count = 0, 0
  local small <close> = excerpt(own, function(row)
    place = place + (row.gpus <= own.most_gpus and 1 or 0)
    local is_kept = row.gpus <= own.most_gpus and keeps(row, place)
    count = count + (is_kept and 1 or 0)
    return is_kept
  end)
  local large <close> = excerpt(own, function(row) return row.gpus > own.most_gpus and (own.counts or all)(row) end)
  local fitted <close> = harness.scratch()
  local words = ("platform=%s stack=%s %s"):format(platform, own[2], own.words or "")
  harness.lines(("%s calibrate %s %s -o %s"):format(harness.rackcast, small.path, words, fitted.path))
  local rows = harness.validate(("%s platform=%s"):format(large.path, fitted.path))
  return harness.errors(harness.validate(large.path .. " " .. words)), harness.errors(rows), count, #rows
end

local kept, is_whole = true, arg[3] == "--all"

local function report(own, index, start, platform)
  local before, after, fitted, predicted = predict(own, own.fits[index][2], platform)
  print(("| %s | %s | %d | %s | %d | %.1f %% | %.1f %% | %.0f %% | %.0f %% |"):format(own[1], own.fits[index][1],
    fitted, start, predicted, before.median, after.median, after.p90, after.inside))
  local limit = not (own.fits[index].lopsided and start == "neutral") and own.limit or math.huge
  kept = kept and after.median <= limit and (index > 1 or after.inside >= LEAST_INSIDE)
end

print("| table | fitted on | runs | from | larger runs | median before | median | 90th percentile | "
  .. "inside the 90 % interval |\n|---|---|--:|---|--:|--:|--:|--:|--:|")
for _, own in ipairs(tables) do
  local neutral <close> = training_runs.neutral_platform(own[2], own[3])
  for index = 1, is_whole and #own.fits or own.limit and 1 or 0 do
    if is_whole or own.checks_stock ~= false then report(own, index, "stock", own[3]) end
    report(own, index, "neutral", neutral.path)
  end
end
os.exit(kept)
