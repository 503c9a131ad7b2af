-- One permutation for each step, drawn when the first rank needs it and dropped when the last has used it.
local function permutations(random, ranks)
  local drawn, last = {}, 0
  local function draw()
    while true do
      local to, from = random:permutation(ranks), {}
      for index = 1, ranks do
        if to[index] == index - 1 then break end
        from[to[index] + 1] = index - 1
        if index == ranks then return { to = to, from = from, users = ranks } end
      end
    end
  end
  return function(step, id)
    if step > last then drawn[step], last = draw(), step end
    local permutation = drawn[step]
    permutation.users = permutation.users - 1
    if permutation.users == 0 then drawn[step] = nil end
    return permutation.to[id + 1], permutation.from[id + 1]
  end
end

-- Each sends `steps` messages of `least` to `least + span` bytes.
local patterns = {}

function patterns.ring(rank, steps, random, least, span, options)
  local to, from = (rank.id + 1) % rank.world.size, (rank.id - 1) % rank.world.size
  local wait, irecv, isend, uniform = rank.wait, rank.irecv, rank.isend, random.uniform -- looked up once, for speed
  for _ = 1, steps do
    wait(rank, irecv(rank, from), isend(rank, to, least + span * uniform(random), options))
  end
end

function patterns.random(rank, steps, random, least, span, options, peers_at)
  for step = 1, steps do
    local to, from = peers_at(step, rank.id)
    rank:wait(rank:irecv(from), rank:isend(to, least + span * random:uniform(), options))
  end
end

function patterns.incast(rank, steps, random, least, span, options)
  for _ = 1, steps do
    if rank.id > 0 then
      rank:send(0, least + span * random:uniform(), options)
    else
      local receives = {}
      for sender = 1, rank.world.size - 1 do receives[sender] = rank:irecv(sender) end
      rank:wait(receives)
    end
  end
end

return scenario {
  summary = "each step, each rank sends one message and waits for it and for what it receives",
  params = {
    pattern = { "ring", "to the next rank, to rank 0, or along a fresh permutation",
      choices = { "ring", "incast", "random" } },
    size = { "1MB", "bytes in a message" },
    steps = { 100, "messages from each rank", min = 1 },
    skew = { 0, "each size is uniform within this share either way", type = "fraction", max = 1 },
    service_level = { nil, "of the messages, which then have buffers of their own; 0 unless given", type = "count",
      max = 15 },
  },

  setup = function(p, cluster)
    if cluster.ranks < 2 then error("traffic needs two ranks or more", 0) end
    return p.pattern == "random" and permutations(cluster:random("peers"), cluster.ranks)
  end,

  run = function(rank, p, peers_at)
    patterns[p.pattern](rank, p.steps, rank:random("sizes"), p.size * (1 - p.skew), p.size * 2 * p.skew,
      p.service_level and { service_level = p.service_level }, peers_at)
  end,

  report = function(result, p)
    result:metric("time_per_step", result.time / p.steps, "time", "proportional")
  end,
}
