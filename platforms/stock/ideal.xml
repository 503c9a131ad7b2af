<platform name="ideal" format="1" summary="one GPU a node, with no framing and no software cost, for closed forms">
  <param name="bandwidth" default="50GB/s" help="of each link, each way"/>
  <param name="latency" default="1us" help="end to end on a switch; per cable on any other topology"/>
  <param name="topology" default="switch" choices="switch torus mesh" scripts="yes"
         help="how the nodes are joined; or a Lua file"/>
  <param name="packet_size" help="4 KiB unless given"/>
  <param name="port_buffer" help="for each virtual channel of a port; unless given, enough for the full rate"/>
  <param name="virtual_channels" help="of a port; unless given, as many as keep the routes free of deadlock"/>
  <param name="congestion_control" choices="none dcqcn nscc" help="none unless given"/>
  <param name="ejection" default="all-links" choices="all-links one-link" help="how much a node takes in at once"/>
  <exact/>

  <parts origin="datasheet" source="by definition">
    <link name="ideal-wire"/>
    <link name="ideal-host-link" rate="$bandwidth"/>
    <link name="ideal-link" rate="$bandwidth" payload="$packet_size" buffer="$port_buffer"
          virtual_channels="$virtual_channels" congestion_control="$congestion_control" service_levels="16"/>
    <switch name="ideal-switch" latency="$latency"/>
    <cpu name="ideal-cpu" cores="1024" flops="1024TFLOPS" memory_bandwidth="unlimited"/>
    <gpu name="ideal-gpu" fp64="100TFLOPS" fp32="100TFLOPS" memory="1000TB" memory_bandwidth="1TB/s" copy_engines="3"
         host_link="ideal-host-link"/>
    <nic name="ideal-nic" gpudirect="yes" host_link="ideal-wire"/>
  </parts>

  <when param="ejection" is="one-link">
    <set part="ideal-nic" receive_rate="$bandwidth" origin="datasheet" source="by definition"/>
  </when>

  <node name="node">
    <cpu part="ideal-cpu">
      <gpu part="ideal-gpu"/>
      <nic part="ideal-nic"/>
    </cpu>
    <wire from="gpu0" to="nic0" link="ideal-wire"/>
  </node>
  <nodes type="node" count="2"/>

  <when param="topology" is="switch">
    <fabric name="network" link="ideal-link" switch="ideal-switch" topology="switch"/>
  </when>
  <when param="topology" is="torus mesh">
    <param name="dims" default="4x4x4" help="nodes along each side; x varies fastest"/>
    <param name="routing" default="static" choices="static hashed adaptive" help="among equally short ways"/>
    <set part="ideal-link" latency="$latency" origin="datasheet" source="by definition"/>
    <fabric name="network" link="ideal-link" topology="$topology" dims="$dims" routing="$routing"/>
  </when>
  <when param="topology" is="*.lua">
    <param name="routing" default="static" choices="static hashed adaptive"
           help="adaptive spreads over the shortest ways, and ignores a route function"/>
    <set part="ideal-link" latency="$latency" origin="datasheet" source="by definition"/>
    <set part="ideal-switch" latency="0s" origin="datasheet" source="by definition"/>
    <fabric name="network" link="ideal-link" switch="ideal-switch" topology="$topology" routing="$routing"/>
  </when>
</platform>
