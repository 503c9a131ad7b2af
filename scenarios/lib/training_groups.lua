-- Which ranks work together. Each pipeline stage numbers its ranks by tensor, context and data parallelism, and
-- again, for the experts' layers, by their slices, the experts and their copies.
local divisors = require "divisors"

local groups = {}

local HALVINGS = 3

---From the innermost group to the outermost, as Megatron writes it.
groups.orders = { "tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp", "tp-cp-pp-ep-dp", "tp-pp-cp-ep-dp" }

local gcd = divisors.gcd
local function lcm(a, b) return a // gcd(a, b) * b end

---The ranks in a row that hold whole groups of each kind, from the innermost.
local function spans(layout)
  local sizes = { layout.tp, layout.tp * layout.cp, lcm(layout.tp * layout.cp, layout.ep * layout.etp) }
  sizes[4] = lcm(sizes[3], layout.tp * (layout.shards or 1))
  return sizes
end

---Those spans that lie inside the pipeline's.
---@param layout { tp: integer, cp: integer, ep: integer, etp: integer, shards: integer?, order: string }
---@return integer[]
function groups.nesting(layout) return table.move(spans(layout), 1, layout.order:find("pp") // 3, 1, {}) end

---What dp must be a multiple of, for a stage to have whole groups of experts and of shards.
---@param layout { tp: integer, cp: integer, ep: integer, etp: integer, shards: integer? }
---@return integer
function groups.least_dp(layout) return spans(layout)[4] // (layout.tp * layout.cp) end

---The same sizes, and halves of the group of experts, so that one that is too large for an NVLink domain fills few.
---@param layout { tp: integer, cp: integer, ep: integer, etp: integer, shards: integer?, order: string }
---@return integer[]
function groups.segments(layout)
  local sizes = groups.nesting(layout)
  for _ = 1, sizes[3] and HALVINGS or 0 do
    if sizes[3] // sizes[2] % 2 == 0 then table.insert(sizes, 3, sizes[3] // 2) end
  end
  return sizes
end

---The most ranks in a row that are kept inside one domain of so many.
---@param layout { tp: integer, cp: integer, ep: integer, etp: integer, shards: integer?, order: string }
---@param domain integer
---@return integer
function groups.segment(layout, domain) return divisors.largest_within(groups.segments(layout), domain) end

---@class training.Mesh
---@field layout training.Layout
---@field run integer ranks in a row that belong to one stage
---@field has_copies boolean whether several ranks have the same weights
---@field shapes table<string, { count: integer, stride: integer }> of each group, among the ranks of a stage
local Mesh = {}
Mesh.__index = Mesh

---States are sharded over the first of the ranks that have them, and those groups are copies of each other.
local function add_sharing(shapes, name, holders, stride, shards)
  shapes[name .. "_shards"] = { count = shards, stride = stride }
  shapes[name .. "_copies"] = { count = holders // shards, stride = stride * shards }
end

---@param layout training.Layout
---@return training.Mesh
function groups.mesh(layout)
  local tp, ep, etp = layout.tp, layout.ep, layout.etp
  local ranks, in_domain = tp * layout.cp * layout.dp, ep // layout.expert_domains
  local shapes = { tensor = { count = tp, stride = 1 }, context = { count = layout.cp, stride = tp },
    expert_slices = { count = etp, stride = 1 }, experts = { count = ep, stride = etp },
    expert_domain = { count = in_domain, stride = etp },
    expert_rail = { count = layout.expert_domains, stride = etp * in_domain } }
  add_sharing(shapes, "shared", ranks // tp, tp, layout.sharers.shared)
  add_sharing(shapes, "experts", layout.has_experts and ranks // (ep * etp) or 1, ep * etp, layout.sharers.experts)
  local nesting = groups.nesting(layout)
  return setmetatable({ layout = layout, shapes = shapes, ranks = ranks, picked = {},
    has_copies = ranks > tp or layout.has_experts and ranks > ep * etp,
    run = (layout.pp == 1 or #nesting == 4) and ranks or nesting[#nesting] }, Mesh)
end

---@param id integer
---@return integer stage
---@return integer position among the ranks of that stage
function Mesh:place(id)
  local pp = self.layout.pp
  return id // self.run % pp, id // (self.run * pp) * self.run + id % self.run
end

---@param stage integer
---@param position integer
---@return integer
function Mesh:id(stage, position)
  return (position // self.run * self.layout.pp + stage) * self.run + position % self.run
end

---The group of that name which a rank is in. A world that is too small for it gives the part that it has.
---@param world Group
---@param id integer
---@param name string
---@return Group
function Mesh:group(world, id, name)
  local stage, position = self:place(id)
  local count, stride = self.shapes[name].count, self.shapes[name].stride
  local start = position - position % (count * stride) + position % stride
  local first = self:id(stage, start)
  local step = self.run % (count * stride) == 0 and stride or stride % self.run == 0 and stride * self.layout.pp
  if step then
    return world:slice(first, math.min(count, (world.size - 1 - first) // step + 1), math.min(step, world.size))
  end
  local key = name .. first
  if not self.picked[key] then
    local ids = {}
    for n = 0, count - 1 do
      local member = self:id(stage, start + n * stride)
      if member < world.size then ids[#ids + 1] = member end
    end
    self.picked[key] = world:pick(ids)
  end
  return self.picked[key]
end

---The most ranks in a row, a power of two, that every group cuts evenly or takes whole.
---@param ranks_per_node integer
---@return integer
function Mesh:lockstep(ranks_per_node)
  local width = gcd(self.run, ranks_per_node)
  width = width & -width
  for _, shape in pairs(self.shapes) do
    for _, ranks in ipairs(shape.count > 1 and { shape.stride, shape.count * shape.stride } or {}) do
      if width % ranks ~= 0 then width = gcd(width, ranks) end
    end
  end
  return width
end

---How many of a stage's ranks make up a replica: any group lies inside one, or has the same ranks of all.
---@param lockstep integer
---@return integer
function Mesh:replica_size(lockstep)
  local size = lcm(lockstep, self.layout.tp * self.layout.cp)
  for _, shape in pairs(self.shapes) do
    local span = shape.count * shape.stride
    if shape.count > 1 then size = lcm(size, span == self.ranks and shape.stride or span) end
  end
  return size
end

return groups
