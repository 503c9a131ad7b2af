-- The synthetic patterns of network design (Dally and Towles, chapter 3), on nodes that stand on a grid.
local patterns = { names = { "uniform", "tornado", "transpose", "bit-complement", "neighbour", "hot-spot" } }

---@alias Pattern fun(node: integer, random: Random): integer the target of a node's next message

---@type table<string, fun(coordinate: integer, side: integer): integer>
local moves = {
  tornado = function(coordinate, side) return (coordinate + (side + 1) // 2 - 1) % side end,
  neighbour = function(coordinate, side) return (coordinate + 1) % side end,
  ["bit-complement"] = function(coordinate, side) return side - 1 - coordinate end,
}

---@param node integer
---@param dims integer[]
---@param move fun(coordinate: integer, side: integer): integer
---@return integer
local function move_each_coordinate(node, dims, move)
  local target, stride = 0, 1
  for _, side in ipairs(dims) do
    target, stride = target + stride * move(node // stride % side, side), stride * side
  end
  return target
end

---@param name string
---@param dims integer[] x varies fastest
---@param hot_share number of a hot spot's messages that go to node 0; the rest are uniform
---@return Pattern
function patterns.make(name, dims, hot_share)
  local nodes = 1
  for _, side in ipairs(dims) do nodes = nodes * side end
  if name == "uniform" then return function(_, random) return random:integer(0, nodes - 1) end end
  if name == "hot-spot" then
    return function(_, random) return random:uniform() < hot_share and 0 or random:integer(0, nodes - 1) end
  end
  local root, targets = math.floor(math.sqrt(nodes) + 0.5), {}
  if name == "transpose" and root * root ~= nodes then
    error(("transpose needs a square number of nodes, such as %d, and there are %d"):format(root * root, nodes), 0)
  end
  for node = 0, nodes - 1 do
    targets[node] = name == "transpose" and node % root * root + node // root
      or move_each_coordinate(node, dims, moves[name])
  end
  return function(node) return targets[node] end
end

return patterns
