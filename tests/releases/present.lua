-- Prints those of the given fields of the API, such as "Rank.send", that the program has.
local function print_present(fields, objects)
  for class, name in fields:gmatch("(%w+)%.([%w_]+)") do
    local object = objects[class]
    local allowed, value = pcall(function() return object[name] end)
    if allowed and value ~= nil then print(class .. "." .. name) end
  end
end

return scenario {
  platform = "ideal",
  params = { fields = { "", "apart by blanks", type = "text" } },
  setup = function(p, cluster)
    print_present(p.fields, {
      Cluster = cluster, Units = units, Files = files, Sequence = cluster:sequence {}, Algorithms = algorithms,
    })
    cluster.world:estimate("broadcast", 8, { algorithm = function(schedule)
      print_present(p.fields, { Schedule = schedule })
      for position = 1, schedule.size - 1 do schedule:send(0, position, 1) end
    end })
  end,
  run = function(rank, p)
    if rank.id > 0 then return end
    local stream = rank:stream()
    print_present(p.fields, {
      Rank = rank, Stream = stream, Queue = stream, Group = rank.world, Grid = rank.world:cartesian(1),
      Random = rank:random("any"),
    })
  end,
  report = function(result, p) print_present(p.fields, { Result = result }) end,
}
