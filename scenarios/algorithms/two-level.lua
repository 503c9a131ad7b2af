-- An all-reduce in two levels: a reduce-scatter inside each node, an all-reduce of each part among the ranks that have
-- the same place in their nodes, and an all-gather inside each node. Every NIC carries one part.

---One step in which each member of each team sends to all the others.
---@param schedule Schedule
---@param teams integer[][]
---@param share number
local function all_pairs(schedule, teams, share)
  schedule:step()
  for _, team in ipairs(teams) do
    for i, from in ipairs(team) do
      for distance = 1, #team - 1 do schedule:send(from, team[(i + distance - 1) % #team + 1], share) end
    end
  end
end

return {
  name = "two-level",

  all_reduce = function(schedule)
    local nodes, places = schedule.nodes, #schedule.nodes[1]
    for _, node in ipairs(nodes) do
      if #node ~= places then error("two-level needs the same number of ranks on every node") end
    end

    all_pairs(schedule, nodes, 1 / places)
    for _ = 1, 2 * (#nodes - 1) do
      schedule:step()
      for i, node in ipairs(nodes) do
        for place, from in ipairs(node) do schedule:send(from, nodes[i % #nodes + 1][place], 1 / schedule.size) end
      end
    end
    all_pairs(schedule, nodes, 1 / places)
  end,
}
