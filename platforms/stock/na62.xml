<platform name="na62" format="1" summary="readout boards that stream to one PC with a GPU, through NaNet or an ordinary NIC">
  <param name="card" default="nanet" choices="nanet socket" help="NaNet, or a NIC behind the kernel's stack"/>
  <param name="link" default="10gbe" choices="1gbe 10gbe 40gbe apelink km3link" help="from the boards to the PC"/>
  <param name="gpu" default="k20x" help="one of the GPUs in `rackcast list`"/>
  <param name="gpus_per_node" default="1" help="in the PC"/>

  <parts origin="assumed">
    <link name="apelink-link" like="apenet-v4-link"/>
    <link name="km3link-link" coding="0.8" latency="500ns" power="1W" source="8b/10b, at a fixed latency">
      <figures origin="datasheet" source="INFN APE group" rate="2.5Gbps"/>
    </link>
    <nic name="nanet-nic" like="apenet-v4-nic" source="an APEnet+ card with the hardware TLB" translation="124ns">
      <figures origin="datasheet" source="arXiv:1311.1010" gpudirect="yes" host_link="pcie2-x8"/>
      <figures source="its decompressor and merger; a 128-bit bus at 250 MHz, and 250 cycles" filter_rate="4GB/s"
               filter_latency="1us" filter_power="5W"/>
    </nic>

    <link name="board-bus" source="inside the board"/>
    <cpu name="readout-fpga" summary="a TEL62 board" idle_power="60W" busy_power="60W" source="five FPGAs"/>
    <nic name="readout-port" latency="1us" host_link="board-bus" power="0W"
         source="UDP in firmware; the board's power includes it"/>
  </parts>

  <node name="pc" server="server">
    <cpu part="ivy-bridge">
      <gpu part="$gpu" count="$gpus_per_node"/>
      <nic part="$card-nic"/>
    </cpu>
  </node>
  <node name="board">
    <cpu part="readout-fpga"><nic part="readout-port"/></cpu>
  </node>
  <nodes type="pc" count="1"/>
  <nodes type="board" count="4" grows="yes"/>

  <fabric name="readout" link="$link-link" switch="ethernet-switch" topology="switch"/>
</platform>
