return topology {
  summary = "switches in a ring, with the nodes dealt among them",
  params = {
    leaves = { 4, "switches in the ring", min = 3 },
    width = { 2, "cables between neighbours", min = 1 },
  },

  wire = function(net, p)
    local ring = {}
    for i = 0, p.leaves - 1 do ring[i] = net:switch("leaf" .. i) end
    for i = 0, p.leaves - 1 do net:cable(ring[i], ring[(i + 1) % p.leaves], { count = p.width }) end
    for node = 0, net.nodes - 1 do
      for rail = 0, net.rails - 1 do net:cable(net:nic(node, rail), ring[node * p.leaves // net.nodes]) end
    end
  end,
}
