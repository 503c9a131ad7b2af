-- Whether a queue has a steady state, from its length as each request found it.
local backlog = {}

-- A queue forgets its length in a number of arrivals that is proportional to its variance, and a run needs so many
-- times the variance to have seen that often enough.
local ARRIVALS_PER_VARIANCE = 40

---It is growing if the second half of the run added more to it than chance would.
---@param lengths integer[]
---@param warm_up integer arrivals at the start that do not count
---@return "settled"|"unsettled"|"growing"
function backlog.judge(lengths, warm_up)
  local count, midway = #lengths, lengths[(#lengths + 1) // 2]
  if lengths[count] - midway > 40 + 4 * math.sqrt(midway) then return "growing" end
  local sum, squares = 0, 0
  for i = warm_up + 1, count do sum, squares = sum + lengths[i], squares + lengths[i] ^ 2 end
  -- Those that are being served, however many, vary as a Poisson count does. That is no sign of a queue.
  local mean = sum / (count - warm_up)
  local variance = squares / (count - warm_up) - mean ^ 2 - mean
  return count >= ARRIVALS_PER_VARIANCE * variance and "settled" or "unsettled"
end

return backlog
