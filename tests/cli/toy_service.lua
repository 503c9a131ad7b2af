-- A service whose answers are known. A step takes 40 ms / tp, plus 1 ms for each of a replica's users, and makes a
-- token for each of them. Its default layout cannot run.
local function step_time(p) return 0.040 / p.tp + 0.001 * p.users / p.replicas end

return scenario {
  platform = "dgx-h100",
  service = { latency = "step_time", throughput = "tokens_per_gpu_second" },
  params = {
    users = { 40 }, tp = { 1 }, replicas = { 64 }, steps = { 2 },
    cache = { nil, type = "text" }, target = { nil, type = "time" },
  },
  suggest = function(p) return { gpus = p.tp * p.replicas, insist = true } end,
  ranks = function(p) return p.tp * p.replicas end,
  layouts = function(_, _, room)
    local list = { metrics = { "batch" } }
    for _, layout in ipairs {
      { tp = 1, replicas = 1 }, { tp = 2, replicas = 1 }, { tp = 4, replicas = 1 }, { tp = 8, replicas = 1 },
      { tp = 4, replicas = 2, cache = "fp8" }, { tp = 4, replicas = 4 }, { tp = 8, replicas = 4 },
    } do
      if not room or layout.tp * layout.replicas <= room then table.insert(list, layout) end
    end
    return list
  end,
  setup = function(p, cluster) if p.tp == 1 then cluster:cannot_run("one GPU is too small") end end,
  run = function(rank, p)
    for _ = 1, p.steps do
      rank:sleep(step_time(p))
      rank:sample("step_time", step_time(p), "time")
    end
  end,
  report = function(result, p)
    local rate = p.users / step_time(p)
    result:metric("tokens_per_gpu_second", rate / result.ranks)
    result:metric("batch", p.users / p.replicas)
    result:metric("work", rate * result.time, "tokens")
    if not p.target then return end
    result:metric("target_use", step_time(p) / p.target, "fraction")
    result:metric("binding_target", ("target is %s, and a step takes %s"):format(units.format(p.target, "time"),
      units.format(step_time(p), "time")))
  end,
}
