-- The requests that a fleet is given: by clients in a closed loop, at a Poisson rate, or from a trace.
local traces = require "serving_trace"

local loads = {}

---@class serving.Load
---@field rate number? requests a second, in the mean; nil in a closed loop
---@field concurrency integer? the most in flight; without it a closed loop has so many for each replica
---@field trace serving.Arrival[]?
---@field requests integer? in all, if that is given
---@field is_spread boolean whether clients start one by one
---@field mean_input number
---@field mean_output number
---@field longest integer tokens of a request, input and output together
---@field prefix_hit number

local USUAL_TOKENS = 1024
loads.CLIENTS_A_REPLICA = 32

local function of_trace(p)
  for _, name in ipairs { "request_rate", "input_tokens", "output_tokens", "length_spread" } do
    if p[name] then error(("%s= does not go with trace=, which has the arrivals and lengths"):format(name), 0) end
  end
  local trace, inputs, outputs, longest = traces.read(p.trace, p.requests), 0, 0, 0
  for _, arrival in ipairs(trace) do
    inputs, outputs = inputs + arrival.input, outputs + arrival.output
    longest = math.max(longest, arrival.input + arrival.output)
  end
  return { trace = trace, rate = #trace / math.max(trace[#trace].time, 1e-3), requests = #trace,
    mean_input = inputs / #trace, mean_output = outputs / #trace, longest = longest }
end

local function of_lengths(p)
  local input, output, spread = p.input_tokens or USUAL_TOKENS, p.output_tokens or USUAL_TOKENS, p.length_spread or 0
  local function range(most) return { math.max(1, math.ceil((1 - spread) * most)), most } end
  local inputs, outputs = range(input), range(output)
  return { rate = p.request_rate, requests = p.requests, inputs = inputs, outputs = outputs,
    mean_input = (inputs[1] + input) / 2, mean_output = (outputs[1] + output) / 2, longest = input + output }
end

---@param p table the scenario's parameters
---@return serving.Load
function loads.describe(p)
  local load = p.trace and of_trace(p) or of_lengths(p)
  load.concurrency, load.prefix_hit = p.concurrency, p.prefix_hit
  -- Clients whose requests are all alike would stay in the step in which they start, as no real load does.
  local is_benchmark = (p.length_spread or 0) > 0 and not (p.ttft_target or p.tpot_target)
  load.is_spread = p.start == "spread" or not p.start and not is_benchmark
  return load
end

---@param load serving.Load
---@param random Random
---@param arrival serving.Arrival?
---@return serving.Request
function loads.request(load, random, arrival)
  local input = arrival and arrival.input or random:integer(load.inputs[1], load.inputs[2])
  local output = arrival and arrival.output or random:integer(load.outputs[1], load.outputs[2])
  -- The last token of a prompt is always computed, since its logits are not kept.
  local cached = math.min(input - 1, arrival and arrival.cached or math.floor(load.prefix_hit * input))
  return { input = input, output = output, cached = cached, generated = 0 }
end

return loads
