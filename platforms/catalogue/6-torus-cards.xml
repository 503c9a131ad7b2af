<!-- FPGA cards that are NIC and torus router in one. A link's latency is that of one hop, the router included. -->
<platform format="1">
  <parts origin="assumed">
    <link name="apenet-v4-link" coding="0.8" payload="4096" header="32" efficiency="0.79" latency="200ns" power="2W"
          source="APElink: 8b/10b and word stuffing; no hop latency is published">
      <figures origin="datasheet" source="INFN APE group" rate="34Gbps"/>
    </link>
    <nic name="apenet-v4-nic" source="RDMA with no protocol above it; its rate of reading host memory is unverified"
         post_overhead="500ns" send_overhead="500ns" receive_overhead="300ns" eager_limit="1GiB" send_rate="2.4GB/s"
         gpudirect="yes" power="60W" host_link="pcie2-x8">
      <figures origin="datasheet" source="INFN APE group: six links, for a 3D torus" ports="6"/>
      <figures origin="measured" source="set from 6.5 us between hosts and 8.2 us between GPUs (arXiv:1307.8276)"
               latency="1.63us" gpu_latency="850ns"/>
      <figures origin="measured" source="the soft core takes 1.9 us to translate, 70 % of its time for a packet (FPT 2013)"
               translation="1.9us" receive_rate="5.03GB/s"/>
      <figures source="as InfiniBand; none is published" eager_buffers="4096"/>
      <figures source="the mutual watchdog LO|FA|MO at a period of 500 ms; unverified" detection="0.9s"/>
    </nic>

    <link name="apenet-v5-link" like="apenet-v4-link">
      <figures origin="datasheet" source="INFN APE group" rate="45Gbps"/>
    </link>
    <nic name="apenet-v5-nic" like="apenet-v4-nic" source="V4 on a bus twice as fast" send_rate="4.8GB/s"
         host_link="pcie3-x8">
      <figures origin="measured" source="the hardware TLB (FPT 2013)" translation="124ns"/>
    </nic>

    <link name="fpga-link" rate="100Gbps" coding="0.97" payload="4096" header="32" latency="250ns" terabit_power="50W"
          source="a present-day card: four 25 Gb/s lanes with 64b/66b"/>
    <nic name="fpga-nic" latency="400ns" post_overhead="150ns" send_overhead="200ns" receive_overhead="100ns"
         gpu_latency="200ns" eager_limit="1GiB" receive_rate="50GB/s" gpudirect="yes" power="75W" host_link="pcie5-x16"
         source="a present-day card">
      <figures source="as InfiniBand" eager_buffers="4096"/>
      <figures source="for a 3D torus, as APEnet+" ports="6"/>
    </nic>
  </parts>
</platform>
