-- What chance does to the slowest of many, and to the choices of a router.
local extremes = {}

---How many standard deviations the greatest of n normal variates is expected to lie above their mean, within 2 %.
---@param n integer
---@return number
function extremes.greatest(n)
  local beyond = 0.625 / (n + 0.25) -- Blom's position
  local t = math.sqrt(-2 * math.log(beyond))
  return n == 1 and 0 or t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t)
end

---How many of `parts` equal parts of some items are expected to be hit when `drawn` different items are drawn.
---@param items number
---@param drawn integer
---@param parts number
---@return number
function extremes.parts_hit(items, drawn, parts)
  local missed = 1
  for n = 0, drawn - 1 do missed = missed * math.max(0, 1 - items / parts / (items - n)) end
  return parts * (1 - missed)
end

return extremes
