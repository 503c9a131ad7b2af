-- Bruck, Ho, Kipnis, Upfal and Weathersby (1997): ceil(log2 n) steps on any number of ranks. In step k each rank sends
-- to the one 2^k away.

---@param schedule Schedule
---@param blocks_at fun(distance: integer): integer how many blocks go that far
local function at_doubling_distances(schedule, blocks_at)
  local n, distance = schedule.size, 1
  while distance < n do
    local share = blocks_at(distance) / n
    schedule:step()
    for position = 0, n - 1 do schedule:send(position, (position + distance) % n, share) end
    distance = 2 * distance
  end
end

return {
  name = "bruck",

  -- Each rank passes on all that it has, and in the last step only what is still missing.
  all_gather = function(schedule)
    at_doubling_distances(schedule, function(distance) return math.min(distance, schedule.size - distance) end)
  end,

  -- A block moves in step k if bit k of its whole distance is set.
  all_to_all = function(schedule)
    at_doubling_distances(schedule, function(distance)
      local blocks = 0
      for whole = 1, schedule.size - 1 do
        if whole & distance ~= 0 then blocks = blocks + 1 end
      end
      return blocks
    end)
  end,
}
