local blocks = require "transformer_blocks"
local goodput = require "goodput"
local groups = require "training_groups"
local jobs = require "training_job"
local layouts = require "training_layout"
local memory = require "training_memory"
local report = require "training_report"
local search = require "training_search"
local stacks = require "training_stacks"
local step = require "training_step"
local transformers = require "transformers"

local CHECKPOINT_BYTES = 14 -- for each parameter: its weight, and the optimizer's state
local MOST_PASSES = 1e6 -- on one rank

local function count(help, most) return { nil, help, type = "count", min = 1, max = most or 2 ^ 24 } end

---A constant of the software: the stack's own, unless it is given or has been fitted.
local function constant(name, help, parameter)
  parameter[1], parameter[2] = function(p) return stacks.known[p.stack][name] end, help
  return parameter
end

local function speed(name, help, fit)
  return constant(name, help, { type = "number", min = 0.01, max = 2, fit = fit })
end

---`misfit` is why the preset's own degrees were not taken, if they were not.
local function check_memory(cluster, job, misfit)
  local layout, fullest = job.layout, memory.economize(job)
  local function size(bytes) return units.format(bytes, "size") end
  local offloaded, room = memory.on_host(job)
  if offloaded > room then
    cluster:cannot_run(("out of host memory: a GPU offloads %s, and has room for %s; lower offload or micro_batch")
      :format(size(offloaded), size(room)))
  end
  local total, parts = memory.total(fullest), {}
  if total <= cluster.gpu.memory then return end
  for purpose, bytes in pairs(fullest) do parts[#parts + 1] = size(bytes) .. " of " .. purpose end
  local reason = "out of GPU memory: tp=%d pp=%d cp=%d on %d GPUs needs %s, and the GPU has %s: %s. %s%s"
  cluster:cannot_run(reason:format(layout.tp, layout.pp, layout.cp, cluster.ranks, size(total),
    size(cluster.gpu.memory), table.concat(parts, ", "), misfit and "It was cut so because " .. misfit .. ". " or "",
    layout.recomputed < 1 and not layout.may_recompute and "Try recompute=auto, or let `rackcast search` find a layout"
    or "`rackcast search` finds a layout that fits, if there is one"))
end

---@return training.Setting
local function setting_of(p, cluster)
  local gpu = cluster.gpu
  if not gpu then error("training needs a platform with GPUs", 0) end
  -- The GPUs that scale blocks of fp8 in hardware are those that have fp4.
  local format = ({ fp8 = "fp8", mxfp8 = "fp4", fp4 = "fp4" })[p.precision]
  if format and gpu[format] == 0 then error(gpu.name .. " has no " .. p.precision, 0) end
  local model, preset = transformers.describe(p)
  return { model = model, preset = preset, stack = stacks.choose(p), cluster = cluster }
end

local function report_goodput(result, p, job, step_time)
  local risks = {
    mtbf = (p.node_mtbf or math.huge) / job.cluster.nodes,
    checkpoint = p.checkpoint_time or CHECKPOINT_BYTES * blocks.parameters(job.model) / p.storage_rate,
    restart = p.restart_time,
  }
  -- A checkpoint is saved between steps.
  local wanted = p.checkpoint_interval or goodput.best_interval(risks)
  local interval = math.max(1, math.floor(wanted / step_time + 0.5)) * step_time
  local share = p.node_mtbf and goodput.share(risks, interval) or interval / (interval + risks.checkpoint)
  if p.node_mtbf then result:metric("job_mtbf", risks.mtbf, "time") end
  result:metric("checkpoint_time", risks.checkpoint, "time")
  result:metric("checkpoint_interval", interval, "time")
  result:metric("goodput", share, "fraction")
  return share
end

return scenario {
  summary = "one training step of a transformer",
  platform = "dgx-h100",
  fitted = true,
  measured = { step_s = "step_time" },
  params = {
    model = { nil, "a preset or a config.json, which the parameters below amend; llama3.1-8b unless a shape is given",
      type = "file", choices = transformers.names, label_beside = "layers" },
    layers = count("of the model", 4096),
    hidden = count("the model's width"),
    ffn = count("the width inside an MLP or expert; 4 x hidden without a preset"),
    heads = count("of attention"),
    kv_heads = count("heads of keys and values"),
    head_size = count("of a query or key; hidden / heads without a preset"),
    tied = { nil, "whether the input and the output share one embedding table", type = "flag" },
    mtp_layers = { nil, "that predict further tokens", type = "count", max = 16 },
    expert_skew = { nil, "standard deviation of the experts' loads, over their mean", type = "number", max = 10 },
    mlp = { nil, "gated, or two matrices", choices = { "swiglu", "2mat" } },
    seq = count("tokens in a sequence"),
    vocab = count("tokens in the vocabulary"),
    experts = count("in each layer", 4096),
    top_k = count("experts that a token goes to", 4096),

    global_batch = count("sequences in a step; the preset's, rounded up to suit the layout"),
    micro_batch = count("sequences in a pass; 1 unless given"),
    tp = count("tensor parallelism", 4096),
    pp = count("pipeline stages", 4096),
    cp = count("context parallelism", 4096),
    dp = count("data parallelism; what the GPUs allow unless given"),
    ep = count("expert parallelism, folded over tp, cp and dp", 4096),
    etp = count("slices of each expert; as much of tp as ep leaves unless given", 4096),
    ep_overlap = { nil, "whether all-to-alls run behind another microbatch", type = "flag" },
    order = { groups.orders[1], "of the groups, from the innermost", choices = groups.orders },
    balance = { nil, "whether the stage with the head gets fewer layers; the stack's unless given", type = "flag" },
    first_layers = { nil, "in the pipeline's first chunk", type = "count", max = 4096 },
    last_layers = { nil, "in the pipeline's last chunk", type = "count", max = 4096 },
    virtual_stages = count("chunks of the pipeline on each GPU", 4096),
    seq_parallel = { true, "whether tensor parallelism also splits the norms" },
    recompute = { "auto", "of activations; auto recomputes the least that fits",
      choices = { "auto", "none", "selective", "full" } },
    offload = { nil, "share of the layers whose activations wait in host memory", type = "fraction", max = 1 },
    sharding = { nil, "over data-parallel ranks; the stack's unless given",
      choices = { "none", "zero1", "zero2", "zero3" } },
    shards = count("hybrid sharding: states are sharded over so many data-parallel ranks"),
    prefetch = { nil, "layers ahead for which zero3 gathers weights; 1 unless given", type = "count", max = 64 },
    precision = { "bf16", "of the layers' matrix products", choices = { "fp16", "bf16", "fp8", "mxfp8", "fp4" } },
    steps = { 1, "to simulate; the time is that of all", min = 1, max = 1e6 },

    stack = { "nemo", "the software", choices = stacks.names, names_software = true },
    dispatch = { nil, "how tokens travel to their experts", choices = { "nccl", "deepep" } },
    gradients = { nil, "the precision of their sum; auto has fp32 if that fits", choices = { "auto", "fp32", "bf16" } },
    tp_overlap = { nil, "share of the products that are chunked beside their traffic", type = "fraction", max = 1 },
    dp_overlap = { nil, "share of data-parallel traffic that goes in buckets", type = "fraction", max = 1 },
    gemm_speed = speed("gemm_speed", "factor on the GPU's speed in matrix products",
      { min = 0.5, max = 1.15, width = 0.06 }),
    fp8_speed = speed("fp8_speed", "factor on its speed in fp8 products", { min = 0.5, max = 1.25, width = 0.1 }),
    mxfp8_speed = speed("mxfp8_speed", "factor on its speed in mxfp8 products", { min = 0.5, max = 1.25, width = 0.1 }),
    fp4_speed = speed("fp4_speed", "factor on its speed in fp4 products", { min = 0.5, max = 1.25, width = 0.2 }),
    grouped_speed = speed("grouped_speed", "further factor for the experts' products",
      { min = 0.4, max = 1, width = 0.15 }),
    attention_speed = speed("attention_speed", "share of a product's speed that fused attention reaches",
      { min = 0.2, max = 1.1, width = 0.2 }),
    elementwise_speed = speed("elementwise_speed", "the other kernels' share of the memory's rate",
      { min = 0.2, max = 1, width = 0.3 }),
    launch_time = constant("launch_time", "that the framework adds to each kernel on the host",
      { type = "time", max = 1, fit = { min = "1us", max = "300us", width = 1 } }),
    gpu_spread = constant("gpu_spread", "standard deviation of the GPUs' speeds",
      { type = "fraction", max = 0.2, fit = { min = 0.001, max = 0.05, width = 0.5 } }),
    shard_rate = constant("shard_rate", "at which the host handles ZeRO-3's shards",
      { type = "rate", min = 1, fit = { min = "1GB/s", max = "200GB/s", width = 1 } }),

    tokens = { nil, "of the whole job, for its time to finish", type = "number", min = 1 },
    node_mtbf = { nil, "mean time between one node's failures, such as 150d", type = "time", min = 1 },
    storage_rate = { "200GB/s", "at which the whole job saves a checkpoint", min = 1 },
    checkpoint_time = { nil, "for which saving holds the job, in place of that", type = "time" },
    checkpoint_interval = { nil, "of work between checkpoints; the best unless given", type = "time" },
    restart_time = { "10min", "from a failure until the job works again" },
  },

  suggest = function(p) return layouts.suggest(p, transformers.describe(p)) end,

  ranks = function(p, room)
    local model, preset = transformers.describe(p)
    return layouts.gpus_used(p, model, preset, room)
  end,

  layouts = function(p, cluster, room)
    local finalists = search.finalists(p, setting_of(p, cluster), room)
    finalists.metrics = { "mfu", "held_back_by" }
    return finalists
  end,

  setup = function(p, cluster)
    if p.checkpoint_time and not (p.node_mtbf or p.checkpoint_interval) then
      error("checkpoint_time needs checkpoint_interval=, or node_mtbf= to find the best one", 0)
    end
    local setting = setting_of(p, cluster)
    local layout, misfit = layouts.settle(p, setting)
    if layout.microbatches * layout.virtual_stages * p.steps > MOST_PASSES then
      error("a GPU would run over a million passes; lower global_batch or steps", 0)
    end
    local job = jobs.new(cluster, setting.model, layout, setting.stack)
    job.by_layer = cluster.jitter > 0 or cluster.detail ~= "bundles"
    check_memory(cluster, job, misfit)
    job.lockstep = layout.offloaded > 0 and 1 or job.mesh:lockstep(cluster.ranks_per_node)
    job.replica_size = job.mesh:replica_size(job.lockstep)
    return job
  end,

  replica = function(id, _, job) return select(2, job.mesh:place(id)) // job.replica_size end,

  lockstep = function(_, job) return job.lockstep end,

  run = function(rank, p, job) step.run(rank, job, p.steps) end,

  report = function(result, p, job)
    local step_time, tokens = result.time / p.steps, job.layout.global_batch * job.model.seq
    report.layout(result, job)
    report.speed(result, job, p.steps)
    local share = (p.node_mtbf or p.checkpoint_interval) and report_goodput(result, p, job, step_time) or 1
    if share <= 1e-9 then error("the job fails more often than it can save and restart, and never ends", 0) end
    result:metric("work", p.tokens or tokens * p.steps * share, "tokens")
    if p.tokens then result:metric("job_time", math.ceil(p.tokens / tokens) * step_time / share, "time") end
  end,
}
