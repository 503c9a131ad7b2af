<!-- One fabric, called "network", with the parameters that `generic` and the DGX platforms share. -->
<platform format="1">
  <param name="network" default="infiniband" choices="infiniband roce slingshot efa tcp apenet-v4 apenet-v5 fpga"
         help="the kind of NIC, cable and switch"/>

  <when param="network" is="infiniband roce slingshot efa tcp">
    <param name="nic_rate" help="of one port, as marketed, such as 200Gbps"/>
    <set part="$network-link" rate="$nic_rate"/>
    <param name="topology" default="fat-tree" choices="fat-tree rail-optimized rail-only dragonfly torus mesh"
           scripts="yes" help="how the NICs are joined; or a Lua file"/>
    <when param="topology" is_not="torus mesh">
      <param name="switch_ports" help="of each switch; 64 unless given"/>
      <set part="$network-switch" ports="$switch_ports"/>
      <when param="topology" is_not="*.lua">
        <param name="oversubscription" default="1" help="down:up at the first switches"/>
        <param name="routing" default="adaptive" choices="static hashed adaptive" help="among equally short ways"/>
        <param name="planes" default="1" help="separate networks that each NIC's port is split over: 1, 2, 4 or 8"/>
        <fabric name="network" link="$network-link" switch="$network-switch" topology="$topology" routing="$routing"
                oversubscription="$oversubscription" planes="$planes"/>
      </when>
    </when>
  </when>

  <when param="network" is="apenet-v4 apenet-v5 fpga">
    <param name="link_rate" help="of each of the card's links, as marketed"/>
    <param name="hop_latency" help="from one card to the next"/>
    <set part="$network-link" rate="$link_rate" latency="$hop_latency"/>
    <param name="topology" default="torus" choices="torus mesh" scripts="yes" help="how the cards are joined; or a Lua file"/>
  </when>

  <param name="packet_size" help="most data in a packet; the network's own unless given"/>
  <param name="port_buffer" help="for each virtual channel of a port; the network's own unless given"/>
  <param name="virtual_channels" help="of a port; unless given, as many as keep the routes free of deadlock"/>
  <param name="congestion_control" choices="none dcqcn nscc" help="the network's own unless given"/>
  <param name="queue_pairs" help="that hashed routing splits a transfer over; 1 unless given"/>
  <set part="$network-link" payload="$packet_size" buffer="$port_buffer" virtual_channels="$virtual_channels"
       congestion_control="$congestion_control" queue_pairs="$queue_pairs"/>

  <param name="halls" default="1" help="that the nodes are split over, each with its own tree"/>
  <when param="halls" is_not="1">
    <param name="hall_distance" default="10km" help="along the fibre between two halls"/>
    <param name="hall_oversubscription" help="a hall's NICs:its links to other halls; 8 unless given"/>
    <param name="hall_bandwidth" help="between two halls, in place of that, such as 12.8Tbps"/>
    <halls count="$halls" distance="$hall_distance" oversubscription="$hall_oversubscription"
           bandwidth="$hall_bandwidth"/>
  </when>

  <when param="topology" is="torus mesh">
    <param name="dims" help="nodes along each side, such as 4x4x4; the most cubic unless given"/>
    <param name="routing" default="static" choices="static hashed adaptive" help="which way round, where both are as short"/>
    <fabric name="network" link="$network-link" topology="$topology" routing="$routing" dims="$dims"/>
  </when>

  <when param="topology" is="*.lua">
    <param name="routing" default="static" choices="static hashed adaptive"
           help="adaptive spreads over the shortest ways, and ignores a route function"/>
    <when param="network" is="infiniband roce slingshot efa tcp">
      <fabric name="network" link="$network-link" switch="$network-switch" topology="$topology" routing="$routing"/>
    </when>
    <when param="network" is="apenet-v4 apenet-v5 fpga">
      <fabric name="network" link="$network-link" topology="$topology" routing="$routing"/>
    </when>
  </when>
</platform>
