<platform name="exanest" format="1" summary="low-power ARM and FPGA nodes without GPUs, on a 3D torus, each with its own SSD">
  <param name="dims" default="4x4x2" help="nodes along each side of the torus; a node has 4 chips of 4 cores"/>
  <param name="link_rate" help="of each link of the torus; 10Gbps unless given"/>
  <param name="side_cables" help="between neighbours along each side, such as 2x1x1 for a faster ring on each mezzanine"/>
  <param name="hop_latency" help="from one node to the next"/>

  <parts origin="assumed">
    <link name="exanet-link" payload="256" header="32" power="1W" source="cells of 256 bytes, with header and footer">
      <figures origin="datasheet" source="Ploumidis et al., arXiv:2307.09371" rate="10Gbps"/>
      <figures origin="measured" source="set from 1.3 us at one hop and 2.55 us at five (arXiv:2307.09371)"
               latency="312.5ns"/>
    </link>
    <link name="exanet-board-link" like="exanet-link" rate="16Gbps" latency="500ns"
          source="between the chips of a node; through two routers"/>
    <link name="zynq-bus" rate="19.2Gbps" source="128 bits at 150 MHz, between the cores and the FPGA"/>

    <nic name="exanet-nic" host_link="zynq-bus" power="2W" inline_limit="32" eager_limit="32" fetch_latency="1.5us"
         eager_buffers="4096" rendezvous_trips="2" rendezvous_overhead="1us" receive_overhead="100ns"
         source="small messages go through a mailbox; for larger ones a co-processor starts RDMA">
      <figures origin="measured" source="set from 1.3 us at one hop, 0.47 us of it the NIC and its library"
               latency="200ns" post_overhead="70ns" send_overhead="555ns"/>
      <figures source="the serial links that leave a node; unverified" ports="10"/>
      <figures source="about 30 cycles at 150 MHz; none is published" reduce_latency="200ns"/>
    </nic>

    <cpu name="zynq-zu9eg" summary="4 Cortex-A53 beside an FPGA" flops="8GFLOPS" memory_bandwidth="6.4GB/s"
         idle_power="10W" busy_power="15W" socket_link="exanet-board-link" source="1.5 GHz, and one DDR4 channel">
      <figures origin="datasheet" source="INFN APE group" cores="4"/>
    </cpu>
    <link name="m2-slot" like="pcie2-x16" lanes="4"/>
    <disk name="m2-ssd" read_rate="1.5GB/s" write_rate="1GB/s" latency="80us" power="4W" host_link="m2-slot"
          source="an NVMe drive of 2017"/>
    <server name="exanest-blades" summary="9 immersed mezzanines of 4 nodes" power="10W" busy_power="10W" rack_units="14"
            weight="200kg" headroom="1.3" liquid_share="1" backplane="yes" source="three to a rack">
      <figures origin="datasheet" source="INFN APE group" enclosure_nodes="36"/>
    </server>
  </parts>
  <set part="exanet-link" rate="$link_rate" latency="$hop_latency"/>

  <node name="node" server="exanest-blades">
    <cpu part="zynq-zu9eg">
      <nic part="exanet-nic"/>
      <disk part="m2-ssd"/>
    </cpu>
    <cpu part="zynq-zu9eg" count="3"/>
  </node>
  <nodes type="node" count="32"/>

  <fabric name="exanet" link="exanet-link" topology="torus" dims="$dims" cables="$side_cables"/>
</platform>
