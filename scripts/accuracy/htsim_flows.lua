-- The traffic of htsim's runs. Each case lists the flows of one host as {target, start, metric}.
local cases = {}

function cases.single(host, hosts) return host == 0 and { { hosts // 2 } } or {} end
function cases.permutation(host, hosts) return { { (host + hosts // 2) % hosts } } end

function cases.all_to_all(host, hosts)
  local flows = {}
  for step = 1, hosts - 1 do flows[step] = { (host + step) % hosts } end
  return flows
end

function cases.incast(host, hosts)
  local place = host - hosts // 2
  return place >= 0 and place < 64 and place % 2 == 0 and { { 0 } } or {}
end

local function with_victim(target_of)
  return function(host, hosts)
    return host == hosts // 2 + 1 and { { target_of(hosts), 100e-6, "victim" } } or cases.incast(host, hosts)
  end
end

cases.victim_near = with_victim(function() return 1 end)
cases.victim_far = with_victim(function(hosts) return hosts // 4 end)

local function send(rank, p, target, start, metric)
  rank:sleep_until(start or 0)
  rank:put(target, p.size, { buffer = "host" })
  rank:sample(metric or "completion", rank:now() - (start or 0), "time")
end

return scenario {
  params = {
    case = { "permutation", "who sends to whom",
      choices = { "single", "permutation", "all_to_all", "incast", "victim_near", "victim_far" } },
    size = { "1MiB", "of each flow" },
  },

  run = function(rank, p)
    for _, flow in ipairs(cases[p.case](rank.id, rank.world.size)) do rank:spawn(send, rank, p, table.unpack(flow)) end
  end,
}
