-- A low-level trigger on GPUs. Node 0 decides; every other node is a readout board that sends its fragment of each
-- event. The card gathers packets into a ring of buffers, and a kernel runs on each buffer when it is full or old.
local queue = require "queue"

local MOST_PACKETS = 2e7

-- Events come at random. A packet leaves when it is full, or `frame` after its first event.
local function next_packet(beam, p)
  local random, room = beam.random, beam.per_packet - 1
  local first = beam.time + random:exponential(1 / p.rate)
  if first >= p.duration then return false end
  local events, span = 1 + room, room > 0 and random:gamma(room, 1 / p.rate) or 0
  if span > p.frame then events, span = 1 + random:binomial(room - 1, p.frame / span), p.frame end
  beam.time = first + span
  return { first = first, leaves = beam.time, events = events, senders = #beam.boards }
end

-- All boards see the same events. The first to come to a packet draws it, and the last forgets it.
local function packet_at(beam, p, number)
  local packet = beam.packets[number]
  if packet == nil then
    packet = next_packet(beam, p)
    beam.packets[number] = packet
  end
  if packet then
    packet.senders = packet.senders - 1
    if packet.senders == 0 then beam.packets[number] = nil end
  end
  return packet
end

-- The network may drop what a board sends. When a board cannot get rid of its packets, all boards hold back the same
-- ones, as under a choke signal.
local function run_board(rank, p, plan)
  local beam, leaving, sent = plan.beam, {}, 0
  local options = { tag = 0, buffer = "host", remote_buffer = plan.direct and "gpu" or "host", datagram = true,
    local_completion = true }
  for number = 1, math.huge do
    local packet = packet_at(beam, p, number)
    if not packet then break end
    rank:sleep_until(packet.leaves)
    local place = sent % p.backlog + 1
    if packet.choked == nil then
      packet.choked = sent >= p.backlog and not rank:is_done(leaving[place])
      plan.events = plan.events + packet.events
      if packet.choked then plan.dropped = plan.dropped + packet.events else plan.in_flight:put(rank, packet) end
    end
    local size = packet.events * plan.fragment
    if p.first_stage == "card" then options.filter, options.output = "receiver", math.max(1, size * plan.growth) end
    if not packet.choked then leaving[place], sent = rank:iput(plan.pc, size, options), sent + 1 end
  end
  plan.in_flight:close(rank)
end

-- Events that lack a board's fragment are of no use.
local function run_port(rank, p, plan)
  for packet in plan.in_flight:each(rank) do
    local is_whole = true
    for _, board in ipairs(plan.beam.boards) do
      local _, size = rank:await_put(board)
      is_whole = is_whole and size > 0
    end
    if not is_whole then plan.dropped_by_network = plan.dropped_by_network + packet.events end
    if is_whole and plan.received:length() < p.backlog then
      plan.received:put(rank, packet)
    else
      plan.dropped = plan.dropped + packet.events
    end
  end
  plan.received:close(rank)
end

-- NaNet strips UDP by itself. Behind an ordinary NIC one core takes each packet through the kernel's stack.
local function strip_headers(rank, plan, packet)
  if plan.direct then return end
  local size = packet.events * plan.fragment * plan.growth
  rank:compute(#plan.beam.boards * (plan.nic.receive_overhead + size / plan.nic.eager_copy_rate))
end

local function run_card(rank, p, plan)
  local buffer
  for packet in plan.received:each(rank) do
    strip_headers(rank, plan, packet)
    local now = rank:now()
    if buffer and (now >= buffer.closes or buffer.events >= p.batch) then buffer = nil end
    if not buffer and plan.free_buffers > 0 then
      buffer = { closes = now + p.gather, events = 0, full = rank:signal() }
      plan.free_buffers = plan.free_buffers - 1
      plan.ring:put(rank, buffer)
    end
    if buffer then
      buffer[#buffer + 1], buffer.events = packet, buffer.events + packet.events
      if buffer.events >= p.batch then rank:raise(buffer.full) end
    else
      plan.dropped = plan.dropped + packet.events
    end
  end
  plan.ring:close(rank)
end

-- Returns how many of a packet's events are late. The first is timed exactly, and the others lie evenly between that
-- and the packet's leaving.
local function record(rank, p, packet, now)
  local longest, shortest, others = now - packet.first, now - packet.leaves, packet.events - 1
  rank:sample("latency", longest, "time")
  if others > 0 then rank:sample("latency", (longest + shortest) / 2, "time", others) end
  if longest <= p.deadline then return 0 end
  return 1 + (shortest >= p.deadline and others or math.floor(others * (longest - p.deadline) / (longest - shortest)))
end

local function run_gpu(rank, p, plan)
  for buffer in plan.ring:each(rank) do
    rank:wait_any(buffer.full, rank:alarm(math.max(0, buffer.closes - rank:now())))
    rank:raise(buffer.full) -- so that it does not stay in flight
    if not plan.direct then rank:copy("h2d", buffer.events * p.event_size * plan.growth) end
    if p.first_stage == "gpu" then rank:kernel { flops = buffer.events * p.stage_flops } end
    rank:kernel { flops = buffer.events * plan.kept * p.flops, time = p.kernel_time }
    rank:copy("d2h", buffer.events * p.result_size)
    rank:synchronize()
    for _, packet in ipairs(buffer) do plan.late = plan.late + record(rank, p, packet, rank:now()) end
    plan.batches, plan.free_buffers = plan.batches + 1, plan.free_buffers + 1
  end
end

return scenario {
  summary = "a GPU trigger: boards stream events to node 0, which gathers them into batches and decides by a deadline",
  platform = "na62",
  suggest = { backend = "packets" },
  params = {
    rate = { "10MHz", "of events, which come at random", min = "1Hz" },
    duration = { "100ms", "of the beam", min = "1us" },
    deadline = { "1ms", "from an event to its decision" },
    event_size = { "70B", "over all boards; assumed", min = 1 },
    result_size = { "8B", "of an event's decision; assumed" },
    packet_size = { "1472B", "most that a board sends at once", min = 1 },
    frame = { "12.8us", "longest that a board holds an event; assumed" },
    backlog = { 64, "packets of a board that can wait in it, and in the PC; more are dropped", min = 1, max = 4096 },
    gather = { "400us", "a buffer closes this long after its first packet" },
    batch = { 8192, "or with the packet that brings it to this many events", min = 1 },
    buffers = { 8, "in the ring; when all are in use, packets are dropped", min = 1 },
    flops = { 25e3, "of an event, at the GPU's full speed; assumed: 25e3 fits one ring, 2.6e6 several" },
    kernel_time = { "0us", "that a batch takes besides" },
    first_stage = { "none", "where events are unpacked, merged and selected", choices = { "none", "gpu", "card" } },
    stage_flops = { 1e5, "of an event in the first stage, on a GPU; assumed" },
    stage_growth = { 2.0, "an event's size after the first stage over that before; assumed", min = 0.001 },
    stage_kept = { 1.0, "share of the events that the first stage passes on", type = "fraction", min = 0, max = 1 },
    transfer = { "auto", "to the GPU; auto is direct where the NIC can", choices = { "auto", "direct", "staged" } },
  },

  setup = function(p, cluster)
    local pc, boards = cluster:ranks_on(0)[1], {}
    for id = 0, cluster.ranks - 1 do
      local node = cluster:node_of(id)
      if node > 0 and cluster:ranks_on(node)[1] == id then boards[#boards + 1] = id end
    end
    if not (pc and cluster:gpu_of(pc)) or #boards == 0 then
      error("the trigger needs a GPU in node 0, and other nodes as readout boards", 0)
    end
    local nic, fragment = cluster.fabrics[1].nic, p.event_size / #boards
    if p.transfer == "direct" and nic.gpudirect == "no" then
      error("node 0's NIC cannot write GPU memory, so the transfer cannot be direct", 0)
    end
    local per_packet = math.max(1, math.floor(p.packet_size / fragment))
    if p.duration / math.min(per_packet / p.rate, p.frame + 1 / p.rate) * #boards > MOST_PACKETS then
      error(("that is more than %.0f packets; give a shorter duration"):format(MOST_PACKETS), 0)
    end
    return {
      cluster = cluster, pc = pc, nic = nic, fragment = fragment,
      kept = p.first_stage == "none" and 1 or p.stage_kept,
      growth = p.first_stage == "card" and p.stage_kept * p.stage_growth or 1, -- of the bytes, in the card
      direct = p.transfer ~= "staged" and nic.gpudirect == "yes",
      beam = { random = cluster:random("events"), time = 0, packets = {}, boards = boards, per_packet = per_packet },
      in_flight = queue.new(), received = queue.new(), ring = queue.new(), free_buffers = p.buffers,
      events = 0, dropped = 0, dropped_by_network = 0, late = 0, batches = 0,
    }
  end,

  run = function(rank, p, plan)
    if rank.id == plan.pc then
      rank:spawn(run_port, rank, p, plan)
      rank:spawn(run_card, rank, p, plan)
    end
    if rank.node == 0 then
      run_gpu(rank, p, plan)
    elseif rank.id == plan.cluster:ranks_on(rank.node)[1] then
      run_board(rank, p, plan)
    end
  end,

  report = function(result, p, plan)
    if plan.events == 0 then return result:note("No event came; give a longer duration.") end
    local decided = plan.events - plan.dropped
    result:metric("lost", (plan.dropped + plan.late) / plan.events, "fraction")
    for _, name in ipairs { "events", "dropped", "dropped_by_network", "late" } do
      result:metric(name, plan[name], "count")
    end
    result:metric("events_per_batch", decided / math.max(1, plan.batches))
    result:metric("rate_decided", decided / math.max(p.duration, result.time), "frequency")
    if plan.dropped + plan.late > 0 then
      result:note(units.format((plan.dropped + plan.late) / plan.events, "fraction") .. " of the events are lost.")
    end
    result:metric("work", math.max(1, plan.events - plan.dropped - plan.late), "events") -- those that are kept
  end,
}
