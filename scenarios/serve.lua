local fleets = require "serving_fleet"
local layouts = require "serving_layout"
local loads = require "serving_load"
local report = require "serving_report"
local search = require "serving_search"
local stacks = require "serving_stacks"
local transformers = require "transformers"

local function count(help, most, least) return { nil, help, type = "count", min = least or 1, max = most or 2 ^ 24 } end

local params = {
  model = { "llama3.1-8b", "a preset or a config.json", type = "file", choices = transformers.names },
  precision = { "bf16", "of the weights", choices = { "bf16", "fp16", "fp8", "fp4" } },
  kv_precision = { nil, "of the KV cache; fp8 where the GPU multiplies in fp8 or fp4", choices = { "bf16", "fp8" } },

  input_tokens = count("of a request; 1024 unless given"),
  output_tokens = count("of an answer; 1024 unless given"),
  length_spread = { nil, "lengths are uniform from so much below the stated ones to them", type = "fraction", max = 1 },
  prefix_hit = { 0.0, "share of each prompt that is found in the prefix cache", type = "fraction", max = 1 },
  concurrency = count("clients of a closed loop, in all; 32 for each replica unless given"),
  start = { nil, "of the clients; together if lengths vary and no target is given",
    choices = { "together", "spread" } },
  request_rate = { nil, "Poisson arrivals a second, in place of concurrency", type = "number", min = 1e-6,
    max = 1e9 },
  trace = { nil, "a CSV of arrival_s, input_tokens and output_tokens, to replay", type = "file" },
  requests = count("to send in all; enough for a steady state unless given", 1e9),

  ttft_target = { nil, "the most time to the first token", type = "time", min = 1e-6 },
  tpot_target = { nil, "the most time for each further token", type = "time", min = 1e-6 },
  percentile = { "p90", "that the targets hold for", choices = { "mean", "p50", "p90", "p99" } },

  tp = count("tensor parallelism; the least that leaves room on a GPU of 80 GB unless given", 4096),
  ep = count("expert parallelism; 1 unless given, or all of a stage's GPUs with attention_dp", 4096),
  attention_dp = count("attention ranks that share one set of experts", 4096),
  pp = count("pipeline stages", 4096),
  replicas = count("copies of the worker, or of the two pools; what the GPUs allow unless given", 2 ^ 20),
  fill_domains = { nil, "whether smaller workers take the GPUs that larger ones leave in each domain", type = "flag" },
  router = { "round-robin", "among the replicas", choices = { "round-robin", "random", "least-loaded" } },

  stack = { "vllm", "the software", choices = stacks.names, names_software = true },
  prompts = { nil, "how prompts share a step with decodes; the stack's way unless given",
    choices = { "chunked", "whole", "alone" } },
  step_tokens = count("the most in a step on an attention rank; the stack's unless given"),
  max_batch = count("the most requests on an attention rank; the stack's unless given"),
  batch_wait = count("the most steps for which prompts are held to share one; the stack's unless given", 1e4, 0),
  memory_share = { nil, "of a GPU that the server takes; the stack's unless given", type = "fraction", min = 0.01,
    max = 1 },
  overlapped = { nil, "whether a step is scheduled while the last one runs; the stack's unless given", type = "flag" },
  cuda_graphs = { true, "whether steps without prompts are replayed from graphs" },
}

for _, role in ipairs { "prefill", "decode" } do
  params[role .. "_workers"] = count(("that only %s, in each replica"):format(role), 4096)
  for _, name in ipairs(layouts.DEGREES) do
    params[role .. "_" .. name] = count(("of a %s worker; as %s unless given"):format(role, name), 4096)
  end
end

for _, constant in ipairs(stacks.constants) do
  params[constant.name] = { function(p) return stacks.known[p.stack][constant.name] end, constant.help,
    type = constant.type, min = constant.type == "time" and 0 or 0.01, max = constant.type ~= "rate" and 10 or nil,
    fit = constant.fit }
end

local function model_of(p) return (transformers.describe { model = p.model }) end
local function layout_of(p) return layouts.describe(p, model_of(p)) end

---@return serving.Setting
local function setting_of(p, cluster)
  if not cluster.gpu then error("serving needs a platform with GPUs", 0) end
  return { model = model_of(p), stack = stacks.choose(p), precision = p.precision, kv_precision = p.kv_precision,
    cluster = cluster }
end

local function replicas_in(p, layout, gpus)
  if p.replicas and gpus < p.replicas * layout.gpus or gpus < layout.gpus then
    error(("this layout takes %d GPUs, and there are %d"):format((p.replicas or 1) * layout.gpus, gpus), 0)
  end
  return p.replicas or gpus // layout.gpus
end

return scenario {
  summary = "an inference fleet under a load of requests",
  platform = "dgx-h200",
  fitted = true,
  measured = { ttft_s = "ttft", tpot_s = "tpot" },
  doubts = { ttft = { faster = 0.6, slower = 0.9 }, tpot = { faster = 0.25, slower = 0.3 } },
  service = { latency = "tpot", throughput = "tokens_per_gpu_second" },
  params = params,

  suggest = function(p) return layouts.suggest(layout_of(p), p.replicas) end,

  ranks = function(p, room)
    local layout = layout_of(p)
    return replicas_in(p, layout, room) * layout.gpus
  end,

  layouts = function(p, cluster, room) return search.shortlist(p, setting_of(p, cluster), loads.describe(p), room) end,

  setup = function(p, cluster)
    local setting = setting_of(p, cluster)
    local layout = layouts.describe(p, setting.model)
    return fleets.new(setting, layout, replicas_in(p, layout, cluster.ranks), loads.describe(p), p.router)
  end,

  replica = function(id, _, fleet) return fleet:replica_of(id) end,

  lockstep = function(_, fleet) return layouts.lockstep(fleet.layout, fleet.cluster.ranks) end,

  run = function(rank, _, fleet) fleet:run(rank) end,

  report = report.write,
}
