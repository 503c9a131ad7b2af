-- A torus in which a cable that wraps round any side but x also moves `twist` places along x. With dims of 2a x a or
-- 2a x a x a, these are the rectangular and the prismatic doubly twisted torus of Camara et al. (IEEE TPDS, 2010).
-- The NIC is the router, and each rail is a torus of its own.
local coordinates = require "coordinates"

---The node one step forward (1) or back (-1) along side `d`, and whether that step wraps.
---@param torus table
---@param node integer
---@param d integer
---@param step integer
---@return integer, boolean
local function neighbour(torus, node, d, step)
  local side, stride, length = torus.dims[d], torus.strides[d], torus.dims[1]
  local here = node // stride % side
  local there = (here + step) % side
  local wraps, x = there ~= here + step, node % length
  local shift = wraps and d > 1 and (x + step * torus.twist) % length - x or 0
  return node + (there - here) * stride + shift, wraps
end

---Every shortest way that wraps round no side twice, as its steps along each side.
---@param torus table
---@param from integer[]
---@param to integer[]
---@return integer[][]
local function shortest_ways(torus, from, to)
  local dims, ways, least, steps = torus.dims, {}, math.huge, {}
  local function finish(along_x, hops)
    if hops < least then ways, least = {}, hops end
    if hops == least then ways[#ways + 1] = { along_x, table.unpack(steps, 2, #dims) } end
  end
  local function choose(d, x, hops)
    if d == 1 then
      local forward = (to[1] - x) % dims[1]
      finish(forward, hops + forward)
      return finish(forward - dims[1], hops + dims[1] - forward)
    end
    for wraps = -1, 1 do
      steps[d] = to[d] - from[d] + wraps * dims[d]
      local count = math.abs(steps[d])
      if count == 0 or (count <= dims[d] and dims[d] > 1) then choose(d - 1, x + wraps * torus.twist, hops + count) end
    end
  end
  choose(#dims, from[1], 0)
  return ways
end

return topology {
  summary = "a torus whose wrapping cables shift along x, which shortens the ways where x is the longest side",
  params = {
    dims = { nil, "nodes along each side, such as 8x4x4; the most cubic unless given", type = "shape" },
    twist = { nil, "places along x that a wrapping cable moves; half of x unless given", type = "count" },
  },
  classes = 2,

  nodes = function(p) return p.dims and coordinates.volume(p.dims) end,

  wire = function(net, p)
    local dims = p.dims or coordinates.most_cubic(net.nodes, 3)
    local torus = { net = net, dims = dims, twist = p.twist or dims[1] // 2, strides = { 1 } }
    for d = 2, #dims do torus.strides[d] = torus.strides[d - 1] * dims[d - 1] end
    for node = 0, net.nodes - 1 do
      for d, side in ipairs(dims) do
        local other = neighbour(torus, node, d, 1)
        for rail = 0, side > 1 and net.rails - 1 or -1 do net:cable(net:nic(node, rail), net:nic(other, rail)) end
      end
    end
    net:set_dims(dims)
    net:set_rack_order(coordinates.folded(dims))
    return torus
  end,

  -- Dimension order. A way has class 1 from the cable that wraps round a side. Where rings are not twisted, no way goes
  -- more than half round, so it has that class all along the side, as on the built-in torus. Neither closes a ring.
  route = function(from, to, hash, _, torus)
    local start = coordinates.of(from.node, torus.dims)
    local ways = shortest_ways(torus, start, coordinates.of(to.node, torus.dims))
    -- Neighbours take equally short ways in turn, which spreads them over the cables.
    local turn = hash
    for _, coordinate in ipairs(start) do turn = turn + coordinate end
    local node, stops, classes = from.node, { from }, {}
    for d, steps in ipairs(ways[turn % #ways + 1]) do
      local class, first = 0, #classes + 1
      for _ = 1, math.abs(steps) do
        local wraps
        node, wraps = neighbour(torus, node, d, steps > 0 and 1 or -1)
        class = wraps and 1 or class
        stops[#stops + 1], classes[#classes + 1] = torus.net:nic(node, from.rail), class
      end
      if d == 1 or torus.twist % torus.dims[1] == 0 then
        for hop = first, #classes do classes[hop] = class end
      end
    end
    return stops, classes
  end,
}
