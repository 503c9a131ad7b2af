<!-- The network of htsim's runs. Its switches store and forward, which here is a latency of one packet's time. -->
<platform name="htsim" format="1">
  <param name="switch_ports" default="8"/>
  <param name="routing" default="adaptive" choices="static hashed adaptive"/>
  <exact/>

  <parts origin="datasheet" source="the settings of the runs">
    <link name="bus"/>
    <link name="cable" protocol="ethernet" rate="100Gbps" payload="4096" header="64" latency="1us" buffer="61440"/>
    <switch name="switch" ports="$switch_ports" latency="332.8ns"/>
    <cpu name="cpu"/>
    <nic name="nic" host_link="bus"/>
  </parts>

  <node name="host"><cpu part="cpu"><nic part="nic"/></cpu></node>
  <nodes type="host" count="128"/>
  <fabric name="network" link="cable" switch="switch" topology="fat-tree" routing="$routing"/>
</platform>
