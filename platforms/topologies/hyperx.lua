-- Switches on a grid, each cabled to every other that differs from it in one coordinate (Ahn et al., SC 2009).
-- One side gives a full mesh, equal sides a flattened butterfly, and sides of 2 a hypercube.
local coordinates = require "coordinates"

---Two sides for so many switches: exact ones if neither is then over twice the other, and else a square with spares.
---@param switches integer
---@return integer[]
local function square_for(switches)
  local exact = coordinates.most_cubic(switches, 2)
  if exact[1] <= 2 * exact[2] then return exact end
  local side = math.ceil(math.sqrt(switches))
  return { side, (switches + side - 1) // side }
end

---Under uniform traffic, the cables between two switches of a side carry as much as `nics / side` NICs send.
---@param nics integer on each switch
---@param side integer
---@return integer
local function balanced_trunk(nics, side) return math.max(1, math.floor(nics / side + 0.5)) end

return topology {
  summary = "switches on a grid, joined all to all along each side",
  params = {
    dims = { nil, "switches along each side, such as 8x8; two that are near equal unless given", type = "shape" },
    switch_nodes = { 2, "nodes on each switch, with all their NICs", min = 1 },
    trunk = { nil, "cables between two switches; unless given, about what uniform traffic needs", type = "count",
      min = 1 },
  },
  classes = 1,

  nodes = function(p) return p.dims and coordinates.volume(p.dims) * p.switch_nodes end,

  wire = function(net, p)
    local dims, switches = p.dims or square_for((net.nodes + p.switch_nodes - 1) // p.switch_nodes), {}
    for place = 0, coordinates.volume(dims) - 1 do
      switches[place] = net:switch()
      for d, side in ipairs(dims) do
        local at, count = coordinates.of(place, dims), p.trunk or balanced_trunk(p.switch_nodes * net.rails, side)
        for earlier = 0, at[d] - 1 do
          at[d] = earlier
          net:cable(switches[coordinates.place(at, dims)], switches[place], { count = count })
        end
      end
    end
    for node = 0, net.nodes - 1 do
      for rail = 0, net.rails - 1 do net:cable(net:nic(node, rail), switches[node // p.switch_nodes]) end
    end
    net:set_dims(dims)
    return { dims = dims, switches = switches }
  end,

  -- Dimension order. A hop along one side is followed only by hops along later ones, so one class is enough.
  route = function(from, to, _, p, grid)
    local first = from.node // p.switch_nodes
    local at, stops = coordinates.of(first, grid.dims), { from, grid.switches[first] }
    for d, target in ipairs(coordinates.of(to.node // p.switch_nodes, grid.dims)) do
      if at[d] ~= target then
        at[d] = target
        stops[#stops + 1] = grid.switches[coordinates.place(at, grid.dims)]
      end
    end
    stops[#stops + 1] = to
    return stops
  end,
}
