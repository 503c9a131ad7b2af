-- Places on a grid, numbered from 0 with the first side fastest.
local coordinates = {}

---@param dims integer[]
---@return integer
function coordinates.volume(dims)
  local volume = 1
  for _, side in ipairs(dims) do volume = volume * side end
  return volume
end

---@param place integer
---@param dims integer[]
---@return integer[] at each from 0
function coordinates.of(place, dims)
  local at = {}
  for d, side in ipairs(dims) do at[d], place = place % side, place // side end
  return at
end

---Each coordinate wraps round its side.
---@param at integer[]
---@param dims integer[]
---@return integer
function coordinates.place(at, dims)
  local place = 0
  for d = #dims, 1, -1 do place = place * dims[d] + at[d] % dims[d] end
  return place
end

---The most cubic `count` sides whose product is `volume`, longest first.
---@param volume integer
---@param count integer
---@return integer[]
function coordinates.most_cubic(volume, count)
  if count == 1 then return { volume } end
  for side = math.floor(volume ^ (1 / count)), volume do
    local rest = volume % side == 0 and coordinates.most_cubic(volume // side, count - 1)
    if rest and rest[1] <= side then return { side, table.unpack(rest) } end
  end
  error("a volume is a whole number from 1")
end

---All places with each side folded, as 0 5 1 4 2 3, so that the two ends of a ring stand side by side.
---@param dims integer[]
---@return integer[]
function coordinates.folded(dims)
  local order = {}
  for position = 0, coordinates.volume(dims) - 1 do
    local at = coordinates.of(position, dims)
    for d, side in ipairs(dims) do at[d] = at[d] % 2 == 0 and at[d] // 2 or side - 1 - at[d] // 2 end
    order[position + 1] = coordinates.place(at, dims)
  end
  return order
end

return coordinates
