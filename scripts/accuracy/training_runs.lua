-- Published training runs, and rackcast's predictions of them.
local harness = require("harness")
local training_runs = {}

---@class Run
---@field words string for `rackcast run train`
---@field seconds number as measured
---@field memory number? bytes, as measured
---@field model string
---@field machine string
---@field row table<string, string>
---@field set table

---@class Prediction
---@field seconds number
---@field memory number
---@field kernel_share number of the critical path

local COLUMNS = "platform layers hidden ffn heads kv_heads mlp seq vocab global_batch micro_batch tp pp cp ep dp gpus "
  .. "virtual_stages seq_parallel recompute sharding precision"

local function with(column, value) return function(row) return row[column] == value end end

---`limit` is the most that the mean error may be, in percent. Of a long table, whose neighbouring runs err alike,
---only every `stride`th is fitted to. A run that `is_slow` to simulate is predicted, but not fitted to.
training_runs.sets = {
  { "Megatron-Bridge, dense models", "training/megatron_bridge", "nemo", limit = 5, keeps = with("ep", "1"),
    is_slow = with("model", "llama3.1-405b") },
  { "Megatron-Bridge, experts", "training/megatron_bridge", "nemo", limit = 12,
    keeps = function(row) return row.ep ~= "1" end },
  { "NeMo on H100, bf16", "training/dgxc_h100", "nemo", limit = 1.7, keeps = with("precision", "bf16"), stride = 2 },
  { "NeMo on H100, fp8", "training/dgxc_h100", "nemo", limit = 5.2, keeps = with("precision", "fp8"), stride = 2 },
  { "MLPerf 4.0 GPT-3 on H100, fp8", "training/mlperf_v40_gpt3", "nemo", limit = 3.6 },
  { "MPT with FSDP on H100", "training/mpt_fsdp_h100", "fsdp", limit = 8 },
  { "nanotron on H100 with EFA, contenders", "training/ultrascale", "nanotron", keeps = with("contender", "1"),
    stride = 3, words = "platform=generic network=efa nic_rate=400Gbps" },
  { "eager PyTorch on one H100", "gpu/h100_train", "pytorch", limit = 2.6 },
  { "Megatron on A100 (arXiv:2205.05198)", "training/korthikanti_calculon", "megatron-2022", limit = 3.5,
    machine = "dgx-a100" },
  { "Megatron and ZeRO-3 on A100 (arXiv:2104.04473)", "training/megatron_sc21_strong", "megatron-2022", limit = 8,
    machine = "dgx-a100" },
}

---What each stack's constants would be without any of these runs. The others, such as the speed of nanotron's
---attention, were not set from its runs.
local NEUTRAL = {
  nemo = "gemm_speed=1 fp8_speed=1 mxfp8_speed=0.95 fp4_speed=0.9 grouped_speed=0.95 attention_speed=1 "
    .. "elementwise_speed=0.7 gpu_spread=0.015",
  fsdp = "gemm_speed=1 fp8_speed=1 attention_speed=0.6 elementwise_speed=0.7 gpu_spread=0.015",
  nanotron = "gemm_speed=1 elementwise_speed=0.7 launch_time=27us",
  pytorch = "gemm_speed=1 attention_speed=1 elementwise_speed=0.7",
  ["megatron-2022"] = "gemm_speed=1 elementwise_speed=0.7 shard_rate=20GB/s",
}

---A platform on which a fit starts from those.
---@param stack string
---@param base string the platform that it extends
---@return {path: string}
function training_runs.neutral_platform(stack, base)
  local defaults = NEUTRAL[stack]:gsub("(%S+)=(%S+)", '<default name="%1" value="%2"/>')
  return harness.scratch(('<platform name="neutral" format="1" extends="%s"><software scenario="train">'
    .. '<for name="stack" value="%s"/>%s</software></platform>'):format(base, stack, defaults))
end

---One name for a model in all tables: "gpt3-175B", "gpt3-175b" and "gpt-174.6B" have the same width.
local function model_of(row)
  if not row.hidden then return row.model end
  return (row.model or ""):match("^llama.*") or row.hidden
end

---@param set table
---@param keeps (fun(row: table): boolean)? in place of the set's own choice
---@return Run[]
function training_runs.of(set, keeps)
  local runs = {}
  keeps = keeps or set.keeps
  for _, row in ipairs((harness.read_table(set[2] .. ".csv"))) do
    row.platform = row.platform or set.machine
    if row.batch then row.global_batch, row.micro_batch, row.dp = row.batch, row.batch, 1 end
    local words = { set.words or "", not row.layers and "model=" .. row.model or nil }
    for name in COLUMNS:gmatch("%S+") do words[#words + 1] = row[name] and name .. "=" .. row[name] end
    if not keeps or keeps(row) then
      runs[#runs + 1] = { words = table.concat(words, " "), seconds = tonumber(row.step_s) or row.step_ms / 1e3,
        memory = row.mem_gb and row.mem_gb * 2 ^ 30, model = model_of(row), machine = row.platform or "dgx-h100",
        row = row, set = set }
    end
  end
  return runs
end

---The runs as a table for `rackcast calibrate`, with the columns of_model and of_machine to leave them out by.
---@param runs Run[]
---@return {path: string}
function training_runs.table_of(runs)
  local header = "step_s of_model of_machine model network nic_rate " .. COLUMNS
  local lines = { (header:gsub(" ", ",")) }
  for _, run in ipairs(runs) do
    local cells = { platform = run.machine, step_s = run.seconds, of_model = run.model, of_machine = run.machine }
    for name, value in run.words:gmatch("(%S+)=(%S+)") do cells[name] = value end
    lines[#lines + 1] = lines[1]:gsub("[^,]+", function(name) return cells[name] or "" end)
  end
  return harness.scratch(table.concat(lines, "\n") .. "\n")
end

-- For xargs: the program, then a case's number and its words.
local RUN_CASE = [['"$0" run train "${@:2}" --json |
  jq -r --arg n "$1" "[\$n, .time_s, .gpu_memory_bytes, .critical_path_s.kernels / .time_s] | @tsv"']]

---Runs `train` with each list of words, on all cores. A case that is refused has no prediction.
local function predict(cases)
  local list <close> = harness.scratch()
  local file <close> = assert(io.open(list.path, "w"))
  for i, words in ipairs(cases) do file:write(i, " ", words:match("^(.-)%s*$"), "\n") end
  file:flush()
  local command = ('RACKCAST_PROGRESS=no xargs -r -a %s -L1 -P "$(nproc)" bash -c %s %s')
  local predictions = {}
  for _, line in ipairs(harness.lines(command:format(list.path, RUN_CASE, harness.rackcast))) do
    local n, seconds, memory, share = line:match("(%d+)\t(%S+)\t(%S+)\t(%S+)")
    predictions[tonumber(n)] = { seconds = seconds + 0, memory = memory + 0, kernel_share = share + 0 }
  end
  return predictions
end

---The logarithm of predicted over measured time for each run.
---@param runs Run[]
---@param words_of fun(run: Run): string the stack and its constants
---@return number[]
---@return Prediction[]
function training_runs.misses(runs, words_of)
  local cases, misses = {}, {}
  for i, run in ipairs(runs) do cases[i] = run.words .. " " .. words_of(run) end
  local predictions = predict(cases)
  for i, run in ipairs(runs) do
    misses[i] = math.log(assert(predictions[i], "refused: " .. cases[i]).seconds / run.seconds)
  end
  return misses, predictions
end

return training_runs
