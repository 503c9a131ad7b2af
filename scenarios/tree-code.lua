-- The exchange of locally essential trees in an N-body tree code. Each rank's GPU holds a tree, of which every other
-- rank needs only the cells that lie near it. Either the host prunes a copy of the tree, or a card does as it passes.

local FILTERS = { nic = "sender", receiver = "receiver" }

local function prune_on_host(rank, p, peers)
  local sends = {}
  rank:copy("d2h", p.cells * p.cell_size)
  rank:synchronize()
  for i, peer in ipairs(peers) do
    rank:compute(p.cells * p.cell_time)
    sends[i] = rank:iput(peer, p.kept * p.cells * p.cell_size, { tag = 0, buffer = "host", via = p.via })
  end
  for _, peer in ipairs(peers) do
    rank:await_put(peer)
    rank:copy("h2d", p.kept * p.cells * p.cell_size)
  end
  rank:wait(sends)
  rank:synchronize()
end

local function prune_in_card(rank, p, peers)
  local tree = p.cells * p.cell_size
  local options = { tag = 0, output = p.kept * tree, via = p.via }
  if p.prune == "hub" then options.filter_node = p.hub else options.filter = FILTERS[p.prune] end
  for _, peer in ipairs(peers) do rank:put(peer, tree, options) end
  for _, peer in ipairs(peers) do rank:await_put(peer) end
end

return scenario {
  summary = "a tree code's exchange of locally essential trees, pruned by the host or on their way through the NIC",
  platform = "ha-pacs-tca",
  suggest = { nodes = 4, ranks_per_node = 1 },
  params = {
    prune = { "nic", "where the tree is pruned: in the sender's card, the receiver's or the hub's, or on the host",
      choices = { "nic", "receiver", "hub", "host" } },
    hub = { 0, "the node by way of whose card all trees go, with prune=hub", min = 0 },
    cells = { 100000, "in each rank's tree", min = 1 },
    cell_size = { "32B", "position, mass, size and children; assumed", min = 1 },
    kept = { 0.1, "share of the cells that another rank needs; assumed", type = "fraction", min = 0.001, max = 1 },
    cell_time = { "30ns", "for a core to judge a cell; assumed" },
    via = { nil, "a fabric's name" },
  },

  setup = function(_, cluster)
    if cluster.ranks_per_node > 1 then error("the tree code runs one rank a node; give ranks_per_node=1", 0) end
  end,

  run = function(rank, p)
    local peers = {}
    for step = 1, rank.world.size - 1 do peers[step] = (rank.id + step) % rank.world.size end
    if p.prune == "host" then prune_on_host(rank, p, peers) else prune_in_card(rank, p, peers) end
  end,
}
