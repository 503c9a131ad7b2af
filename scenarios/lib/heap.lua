-- A binary heap of items, by numeric keys.
local heap = {}

---@class heap.Heap
---@field private keys number[]
---@field private items any[]
local Heap = {}
Heap.__index = Heap

---@return heap.Heap
function heap.new() return setmetatable({ keys = {}, items = {} }, Heap) end

---@return number key infinite if it is empty
function Heap:least() return self.keys[1] or math.huge end

---@param key number
---@param item any
function Heap:push(key, item)
  local keys, items, at = self.keys, self.items, #self.keys + 1
  while at > 1 and keys[at // 2] > key do keys[at], items[at], at = keys[at // 2], items[at // 2], at // 2 end
  keys[at], items[at] = key, item
end

---@return any item the one with the least key
function Heap:pop()
  local keys, items = self.keys, self.items
  local first, count, at = items[1], #keys - 1, 1
  local key, item = table.remove(keys), table.remove(items)
  while 2 * at <= count do
    local child = 2 * at < count and keys[2 * at + 1] < keys[2 * at] and 2 * at + 1 or 2 * at
    if keys[child] >= key then break end
    keys[at], items[at], at = keys[child], items[child], child
  end
  if count > 0 then keys[at], items[at] = key, item end
  return first
end

return heap
