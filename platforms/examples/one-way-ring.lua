return topology {
  summary = "NICs in a ring, round which all traffic goes one way",
  classes = 2,

  wire = function(net)
    for node = 0, net.nodes - 1 do
      for rail = 0, net.rails - 1 do net:cable(net:nic(node, rail), net:nic((node + 1) % net.nodes, rail)) end
    end
    return net
  end,

  route = function(from, to, _, _, net)
    local stops, classes, node = { from }, {}, from.node
    while node ~= to.node do
      node = (node + 1) % net.nodes
      stops[#stops + 1] = net:nic(node, from.rail)
      classes[#classes + 1] = node < from.node and 1 or 0 -- the cable into node 0 is the dateline
    end
    return stops, classes
  end,
}
