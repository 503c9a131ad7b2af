-- Whole numbers of ranks.
local divisors = {}

---@param a integer
---@param b integer
---@return integer
function divisors.gcd(a, b) return b == 0 and a or divisors.gcd(b, a % b) end

---The last of some growing sizes that fits in `room`; 1 if none does.
---@param sizes integer[]
---@param room integer
---@return integer
function divisors.largest_within(sizes, room)
  local largest = 1
  for _, size in ipairs(sizes) do largest = size <= room and size or largest end
  return largest
end

return divisors
