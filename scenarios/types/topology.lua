---@meta
-- rackcast's Lua API for topologies, for the Lua language server. docs/topologies.md is the manual.

---@class Nic
---@field node integer from 0, among the nodes of this fabric
---@field rail integer which of the node's NICs, from 0
---@field [string] any a script may keep its own fields here

---@class Switch
---@field name string
---@field [string] any a script may keep its own fields here

---@alias Stop Nic|Switch
---@alias RouteFunction fun(from: Nic, to: Nic, hash: integer, p: table, shared: any): Stop[], integer[]?

---@class Topology
---@field wire fun(net: Net, p: table): any lays the switches and cables, and returns `shared`
---@field params table<string, Parameter>?
---@field summary string?
---@field nodes (fun(p: table): integer?)? the nodes that the parameters make; nil leaves that to nodes=
---@field route RouteFunction? lists the stops, both ends included, and then the class of each hop
---@field classes integer? how many classes of virtual channels `route` uses, from 1 to 16

---@class Net
---@field nodes integer to be cabled
---@field rails integer NICs of each node
---@field switch_ports integer of the fabric's switch; 0 if it has none
---@field nic fun(self: Net, node: integer, rail: integer?): Nic the rail may be left out where there is only one
---@field switch fun(self: Net, name: string?, options: { part: string? }?): Switch adds one
---@field cable fun(self: Net, a: Stop, b: Stop, options: { count: integer?, link: string? }?) lays one, or `count`
---@field set_dims fun(self: Net, sides: integer[]) the shape that reports give
---@field set_rack_order fun(self: Net, nodes: integer[]) all nodes, as they should follow each other in racks

---@type fun(definition: Topology): Topology
topology = nil
