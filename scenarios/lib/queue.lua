-- A first-in, first-out queue between tasks. It costs no time, so it stands for shared memory and not for a network.
local queue = {}

---@class queue.Queue
---@field private items any[]
---@field private first integer
---@field private last integer
---@field private takers queue.Queue? tasks that wait, each as { signal, item }
---@field private closed boolean
local Queue = {}
Queue.__index = Queue

local function empty() return setmetatable({ items = {}, first = 1, last = 0, closed = false }, Queue) end

local function push(list, item)
  list.last = list.last + 1
  list.items[list.last] = item
end

local function pop(list)
  if list.first > list.last then return nil end
  local item = list.items[list.first]
  list.items[list.first], list.first = nil, list.first + 1
  return item
end

---@return queue.Queue
function queue.new()
  local made = empty()
  made.takers = empty()
  return made
end

---@return integer items that wait to be taken
function Queue:length() return self.last - self.first + 1 end

---@return any item the oldest, which stays in the queue; nil if there is none
function Queue:peek() return self.items[self.first] end

---@param rank Rank
---@param item any
function Queue:put(rank, item)
  local taker = pop(self.takers)
  if taker then
    taker.item = item
    rank:raise(taker.signal)
  else
    push(self, item)
  end
end

---Waits for the oldest item.
---@param rank Rank
---@return any item nil once the queue is closed and empty
function Queue:take(rank)
  if self:length() > 0 or self.closed then return pop(self) end
  local taker = { signal = rank:signal() }
  push(self.takers, taker)
  rank:wait(taker.signal)
  return taker.item
end

---Takes item after item, for a `for` loop.
---@param rank Rank
---@return fun(): any
function Queue:each(rank) return function() return self:take(rank) end end

---@param rank Rank
function Queue:close(rank)
  self.closed = true
  for taker in pop, self.takers do rank:raise(taker.signal) end
end

return queue
