-- The clients of one replica, and the router between them and its workers. They time each request as a benchmark does.
local backlog = require "serving_backlog"
local loads = require "serving_load"
local queue = require "queue"

local clients = {}

---@class serving.Share the part of a load that one replica gets
---@field requests integer
---@field concurrency integer? the most in flight
---@field arrivals (fun(random: Random, count: integer): serving.Arrival[])? nil in a closed loop
---@field may_grow boolean? whether more arrivals may be asked for, until the queue has settled
---@field ramp number seconds over which the clients of a closed loop start
---@field unmeasured integer requests at each end of the run that count in no distribution

---@class serving.Clients
---@field load serving.Load
---@field share serving.Share
---@field prefillers serving.Engine[] none unless they are apart from the decoders
---@field decoders serving.Engine[]
---@field next_arrival number the time of the next request that no answer brings about
---@field latencies number of the requests that have ended, together
---@field is_overloaded boolean whether requests came faster than they were served
---@field is_over boolean
---@field weight number of one of its requests in a count, which is scaled for the ranks in lockstep
local Clients = {}
Clients.__index = Clients

local MOST_ARRIVALS = 16000 -- beyond which a run is not made longer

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
  local request = loads.request(self.load, self.random, arrival and arrival.input and arrival)
  local now, share = rank:now(), self.share
  self.sent = self.sent + 1
  request.sent = now
  request.is_measured = self.sent > share.unmeasured and self.sent <= share.requests - share.unmeasured
  if self.sent == share.unmeasured + 1 then self.opened = now end
  if self.sent == share.requests then self.closed = now end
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

---From the first request that is measured until the last is sent.
---@return boolean
function Clients:is_at_full_load() return self.opened ~= nil and not self.closed end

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
    if request.output > 1 then
      rank:sample("tpot", (now - request.first) / (request.output - 1), "time", self.weight)
    end
  end
  self.latencies = self.latencies + now - request.sent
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
  self.is_over = true
  for _, engines in ipairs { self.prefillers, self.decoders } do
    for _, engine in ipairs(engines) do engine:wake(rank) end
  end
end

function Clients:first_requests()
  local list, count = {}, math.min(self.share.concurrency, self.share.requests)
  for i = 1, count do list[i] = { time = self.share.ramp * (i - 1) / count } end
  return list
end

---The run is doubled for as long as its queue neither settles nor clearly grows.
function Clients:judge_queue(arrivals, random)
  local share = self.share
  local verdict = backlog.judge(self.backlogs, share.unmeasured)
  if verdict == "unsettled" and share.may_grow and share.requests < MOST_ARRIVALS then
    local last = arrivals[#arrivals].time
    for _, arrival in ipairs(share.arrivals(random, share.requests)) do
      arrivals[#arrivals + 1] = { time = last + arrival.time }
    end
    share.requests = #arrivals
  else
    self.is_overloaded = verdict == "growing" or verdict == "unsettled" and share.may_grow == true
  end
end

---Sends the requests that come by themselves. In a closed loop those are each client's first.
---@param rank Rank
---@param lockstep integer how many ranks each simulated one stands for
function Clients:dispatch(rank, lockstep)
  local share, random = self.share, rank:random("arrivals")
  self.random, self.weight = rank:random("lengths"), 1 / lockstep
  if share.requests == 0 then return self:stop(rank) end
  local arrivals = share.arrivals and share.arrivals(random, share.requests) or self:first_requests()
  for i, arrival in ipairs(arrivals) do
    self.next_arrival, self.unstarted = arrival.time, #arrivals - i + 1
    if arrival.time > rank:now() then rank:sleep_until(arrival.time) end
    self.unstarted, self.backlogs[i] = self.unstarted - 1, i - 1 - self.started
    if share.arrivals and i == share.requests - share.unmeasured then self:judge_queue(arrivals, random) end
    local has_room = self.sent - self.finished < (share.concurrency or math.huge)
    if has_room then self:send(rank, arrival) else self.blocked:put(rank, arrival) end
  end
  self.next_arrival = math.huge
end

---Output tokens a second in a steady state: what a stream of arrivals asks for, or what a closed loop gets until its
---last request is sent.
---@return number
function Clients:throughput()
  if self.tokens == 0 then return 0 end
  return self.share.arrivals and self.tokens / self.closed or self.window_tokens / (self.closed - self.opened)
end

---@param load serving.Load
---@param share serving.Share
---@return serving.Clients
function clients.new(load, share)
  return setmetatable({ load = load, share = share, prefillers = {}, decoders = {}, blocked = queue.new(), sent = 0,
    started = 0, finished = 0, unstarted = 0, tokens = 0, window_tokens = 0, latencies = 0, backlogs = {},
    is_overloaded = false, next_arrival = 0, is_over = false }, Clients)
end

return clients
