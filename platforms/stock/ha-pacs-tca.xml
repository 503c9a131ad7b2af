<platform name="ha-pacs-tca" format="1" summary="sub-clusters of 16 nodes on PCIe rings of PEACH switches, with InfiniBand over all">
  <param name="chip" default="peach2" choices="peach2 peach3" help="PCIe Gen2 or Gen3"/>
  <param name="gpu" default="k20x" help="one of the GPUs in `rackcast list`"/>

  <parts origin="assumed">
    <link name="peach2-link" like="pcie2-x8" power="1W" source="a PCIe cable">
      <figures origin="measured" source="200 to 300 ns a hop (GTC 2014)" latency="250ns"/>
    </link>
    <nic name="peach2-nic" gpudirect="yes" host_link="pcie2-x8" eager_limit="1GiB" power="30W"
         post_overhead="50ns" send_overhead="50ns" source="remote writes, with no protocol above them">
      <figures origin="measured" source="set from 0.8 us by PIO and 1.8 us by DMA (GTC 2014)"
               latency="121ns" fetch_latency="1.05us"/>
      <figures origin="measured" source="set from 2.8 GB/s between GPUs (GTC 2015)" gpu_read_rate="2.8GB/s"/>
      <figures origin="datasheet" source="E, W and S; the fourth leads to the host (GTC 2014)" ports="3"/>
      <figures source="as InfiniBand; none is published" eager_buffers="4096"/>
      <figures source="write-combined stores" inline_limit="256" pio_rate="500MB/s"/>
      <figures source="none is published; descriptors are fetched ahead, and strides counted in the chip"
               descriptor_gap="200ns" stride_gap="20ns" message_rate="1MHz"/>
      <figures source="a 128-bit bus at 250 MHz" filter_rate="4GB/s"/>
      <figures source="none is published; 50 cycles, and a sixth of the card's draw" filter_latency="200ns"
               filter_power="5W"/>
    </nic>

    <link name="peach3-link" like="peach2-link" origin="datasheet" source="CANDAR 2014" generation="3"/>
    <nic name="peach3-nic" like="peach2-nic" host_link="pcie3-x8" gpu_read_rate="unlimited" filter_rate="8GB/s"
         source="PEACH2 with a 256-bit bus">
      <figures origin="measured" source="set from 2.8 us between GPUs (Performance Evaluation of PEACH3)"
               fetch_latency="1.65us"/>
    </nic>

    <link name="dual-qdr-link" like="qdr-link" lanes="2" origin="datasheet" source="two ports, used as one"/>
    <nic name="dual-qdr-nic" like="qdr-nic" gpudirect="yes" host_link="pcie3-x8" source="a dual-port ConnectX-3"/>
  </parts>

  <node name="node" server="server">
    <cpu part="ivy-bridge">
      <gpu part="$gpu" count="2"/>
      <nic part="$chip-nic" fabric="tca"/>
    </cpu>
    <cpu part="ivy-bridge">
      <gpu part="$gpu" count="2"/>
      <nic part="dual-qdr-nic" fabric="infiniband"/>
    </cpu>
  </node>
  <nodes type="node" count="64"/>

  <fabric name="tca" link="$chip-link" topology="links" repeat="16">
    <!-- Ports E and W: two rings. -->
    <cable from="node0" to="node1"/> <cable from="node1" to="node2"/>
    <cable from="node2" to="node3"/> <cable from="node3" to="node4"/>
    <cable from="node4" to="node5"/> <cable from="node5" to="node6"/>
    <cable from="node6" to="node7"/> <cable from="node7" to="node0"/>
    <cable from="node8" to="node9"/> <cable from="node9" to="node10"/>
    <cable from="node10" to="node11"/> <cable from="node11" to="node12"/>
    <cable from="node12" to="node13"/> <cable from="node13" to="node14"/>
    <cable from="node14" to="node15"/> <cable from="node15" to="node8"/>
    <!-- Port S: from ring to ring. -->
    <cable from="node0" to="node8"/> <cable from="node1" to="node9"/>
    <cable from="node2" to="node10"/> <cable from="node3" to="node11"/>
    <cable from="node4" to="node12"/> <cable from="node5" to="node13"/>
    <cable from="node6" to="node14"/> <cable from="node7" to="node15"/>
  </fabric>
  <fabric name="infiniband" link="dual-qdr-link" switch="qdr-switch" topology="fat-tree"/>
</platform>
