-- The clients of one replica, and the router between them and its workers. They time each request as a benchmark does.
local loads = require "serving_load"
local queue = require "queue"

local clients = {}

---@class serving.Share the part of a load that one replica gets
---@field requests integer
---@field concurrency integer? the most in flight
---@field arrivals (fun(random: Random): serving.Arrival[])? nil in a closed loop; only a trace's have lengths
---@field ramp number seconds over which the clients of a closed loop start
---@field unmeasured integer requests at each end of the run that count in no distribution

---@class serving.Clients
---@field load serving.Load
---@field share serving.Share
---@field prefillers serving.Engine[] none unless they are apart from the decoders
---@field decoders serving.Engine[]
---@field next_arrival number the time of the next request that no answer brings about
---@field is_over boolean
---@field weight number of one of its requests in a count, which is scaled for the ranks in lockstep
local Clients = {}
Clients.__index = Clients

---Ties go round in turn.
local function least_loaded(engines, turn)
  local best
  for i = 1, #engines do
    local engine = engines[(turn + i - 2) % #engines + 1]
    if not best or engine.assigned < best.assigned then best = engine end
  end
  return best
end

---A client of a closed loop keeps its decoder, which it has just left as the least loaded.
function Clients:send(rank, arrival, decoder)
  local request, now, share = loads.request(self.load, self.random, arrival and arrival.input and arrival), rank:now(),
    self.share
  self.sent = self.sent + 1
  request.sent, request.is_measured = now, self.sent > share.unmeasured and self.sent <= share.requests - share.unmeasured
  if self.sent == share.unmeasured + 1 then self.opened = now end
  if self.sent == share.requests // 2 then self.backlog_midway = self.sent - self.started end
  if self.sent == share.requests then self.closed, self.backlog_at_end = now, self.sent - self.started end
  decoder = decoder or least_loaded(self.decoders, self.sent)
  request.decoder, decoder.assigned = decoder, decoder.assigned + 1
  if not self.prefillers[1] then return decoder:submit(rank, request) end
  local prefiller = least_loaded(self.prefillers, self.sent)
  prefiller.assigned, decoder.expected = prefiller.assigned + request.input, decoder.expected + 1
  prefiller:submit(rank, request)
end

---The request's first token has come.
---@param rank Rank
---@param request serving.Request
function Clients:start(rank, request)
  request.first, self.started = rank:now(), self.started + 1
  if request.is_measured then rank:sample("ttft", request.first - request.sent, "time", self.weight) end
end

---The share of a request's tokens that came while the load was at its full height.
function Clients:share_in_window(request, now)
  if not self.opened or request.first > (self.closed or now) then return 0 end
  local inside = math.min(now, self.closed or now) - math.max(request.first, self.opened)
  return now > request.first and math.max(0, inside) / (now - request.first) or 1
end

---Its last token has come.
---@param rank Rank
---@param request serving.Request
function Clients:finish(rank, request)
  local now = rank:now()
  if request.is_measured then
    rank:sample("latency", now - request.sent, "time", self.weight)
    if request.output > 1 then rank:sample("tpot", (now - request.first) / (request.output - 1), "time", self.weight) end
  end
  self.finished, self.tokens = self.finished + 1, self.tokens + request.output
  self.window_tokens = self.window_tokens + request.output * self:share_in_window(request, now)
  request.decoder.assigned = request.decoder.assigned - 1
  if self.finished == self.share.requests then return self:stop(rank) end
  if self.blocked:peek() then return self:send(rank, self.blocked:take(rank), request.decoder) end
  if not self.share.arrivals and self.sent + self.unstarted < self.share.requests then
    self:send(rank, nil, request.decoder)
  end
end

function Clients:stop(rank)
  self.is_over, self.ended = true, rank:now()
  for _, engines in ipairs { self.prefillers, self.decoders } do
    for _, engine in ipairs(engines) do engine:wake(rank) end
  end
end

function Clients:first_requests()
  local list, count = {}, math.min(self.share.concurrency, self.share.requests)
  for i = 1, count do list[i] = { time = self.share.ramp * (i - 1) / count } end
  return list
end

---Sends the requests that come by themselves. In a closed loop those are each client's first.
---@param rank Rank
---@param lockstep integer how many ranks each simulated one stands for
function Clients:dispatch(rank, lockstep)
  local share = self.share
  self.random, self.weight = rank:random("lengths"), 1 / lockstep
  if share.requests == 0 then return self:stop(rank) end
  local arrivals = share.arrivals and share.arrivals(rank:random("arrivals")) or self:first_requests()
  self.unstarted = #arrivals
  for _, arrival in ipairs(arrivals) do
    self.next_arrival = arrival.time
    if arrival.time > rank:now() then rank:sleep_until(arrival.time) end
    self.unstarted = self.unstarted - 1
    local has_room = self.sent - self.finished < (share.concurrency or math.huge)
    if has_room then self:send(rank, arrival) else self.blocked:put(rank, arrival) end
  end
  self.next_arrival = math.huge
end

---Whether requests came faster than they were served: the queue grew by a twentieth of the second half's arrivals.
---@return boolean
function Clients:is_overloaded()
  local least_growth = math.max(25, self.share.requests / 2 / 20)
  return self.share.arrivals ~= nil and self.backlog_at_end - self.backlog_midway > least_growth
end

---Output tokens a second while the load was at its full height: what a steady stream of arrivals asks for, or what a
---closed loop gets until its last request is sent. For any other load it is that of the whole run.
---@return number
function Clients:throughput()
  local share, load = self.share, self.load
  if self.tokens == 0 then return 0 end
  if share.concurrency and share.requests >= 3 * share.concurrency and not load.trace then
    return self.window_tokens / (self.closed - self.opened)
  end
  local is_steady = share.unmeasured > 0 and not self:is_overloaded()
  return self.tokens / (is_steady and self.closed or self.ended)
end

---@param load serving.Load
---@param share serving.Share
---@return serving.Clients
function clients.new(load, share)
  return setmetatable({ load = load, share = share, prefillers = {}, decoders = {}, blocked = queue.new(), sent = 0,
    started = 0, finished = 0, unstarted = 0, tokens = 0, window_tokens = 0, backlog_midway = 0, backlog_at_end = 0,
    next_arrival = 0, is_over = false }, Clients)
end

return clients
