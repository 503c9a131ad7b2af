<!-- CPU sockets and server chassis. -->
<platform format="1">
  <parts origin="assumed">
    <cpu name="xeon" summary="a recent server socket" source="typical of the class" cores="56" flops="2TFLOPS"
         memory="1TiB" memory_bandwidth="240GB/s" latency="100ns" idle_power="130W" busy_power="350W"
         socket_link="socket-link">
      <figures source="half the memory's rate, as NCCL passes such traffic through host memory" peer_rate="120GB/s"/>
      <figures source="independent directions, as PCIe has them; duplex was measured on a GPU's copies alone" nic_duplex="2"/>
      <figures origin="measured" source="rackcast-probe, calibration/examples/h200-probe.json"
               read_efficiency="0.87" write_efficiency="0.94" duplex="1.5"
               upload_staging_rate="11GB/s" cache="8MiB" uncached_staging_rate="9GB/s" download_staging_rate="10GB/s"
               staging_buffer="1MiB" pageable_call="0.7us"/>
    </cpu>
    <cpu name="epyc" summary="a recent AMD server socket" like="xeon" vendor="amd" source="64 cores on 12 channels of DDR5" cores="64"
         flops="2.5TFLOPS" memory_bandwidth="360GB/s" idle_power="130W" busy_power="360W">
      <figures source="as measured on the host of an H200" read_efficiency="0.87" write_efficiency="0.94" duplex="1.5"
               upload_staging_rate="11GB/s" cache="8MiB" uncached_staging_rate="9GB/s" download_staging_rate="10GB/s"
               staging_buffer="1MiB" pageable_call="0.7us"/>
    </cpu>
    <cpu name="grace" like="xeon" source="72 cores on LPDDR5X" vendor="arm" nccl_peers="yes" nccl_gpudirect="yes"
         cores="72" flops="3TFLOPS" memory="480GB" memory_bandwidth="450GB/s"
         read_efficiency="0.95" write_efficiency="0.95" duplex="1.8" peer_rate="unlimited"
         idle_power="50W" busy_power="250W"/>
    <cpu name="westmere" summary="Xeon E5620" source="typical of 2010" cores="4" flops="30GFLOPS" memory_bandwidth="16GB/s"
         latency="150ns" read_efficiency="0.78" write_efficiency="0.85" duplex="1.6" upload_staging_rate="4GB/s"
         download_staging_rate="4GB/s" staging_buffer="1MiB" pageable_call="2us" idle_power="25W" busy_power="80W"
         socket_link="qpi"/>
    <cpu name="ivy-bridge" summary="Xeon E5-2680 v2" like="westmere" source="typical of 2013" cores="10"
         flops="200GFLOPS" memory_bandwidth="48GB/s" latency="100ns" duplex="1.8" upload_staging_rate="7GB/s"
         download_staging_rate="7GB/s" idle_power="30W" busy_power="115W">
      <figures origin="measured" source="set from PEACH2's 3.5 GB/s, and its 300 MB/s across QPI (GTC 2015)"
               read_efficiency="0.957" write_efficiency="0.957" far_gpudirect_rate="300MB/s"/>
    </cpu>

    <!-- With its listed devices, an 8-GPU H100 node then idles at the metered 1.86 kW (arXiv:2506.14551). -->
    <server name="server" summary="a chassis built to measure" power="380W" busy_power="700W"
            source="what a metered node draws beyond its devices">
      <figures source="in proportion to the DGX H100" headroom="1.3" unit_power="1.3kW" unit_weight="16kg"/>
    </server>
    <server name="dgx-a100" like="server">
      <figures origin="datasheet" source="NVIDIA DGX A100" rack_units="6" weight="123.16kg" nameplate="6.5kW"/>
    </server>
    <server name="dgx-h100" like="server">
      <figures origin="datasheet" source="NVIDIA DGX H100 user guide" rack_units="8" weight="130.45kg" nameplate="10.2kW"/>
    </server>
    <server name="dgx-h200" like="dgx-h100"/>
    <server name="dgx-b200" like="server" power="500W" busy_power="1200W" source="the DGX H100's, with more fans">
      <figures origin="datasheet" source="NVIDIA DGX B200 user guide" rack_units="10" weight="142.4kg" nameplate="14.3kW"/>
    </server>
    <server name="dgx-b300" like="dgx-b200" weight="168kg" source="unverified">
      <figures origin="datasheet" source="NVIDIA DGX B300 data sheet, second-hand; 14.5 kW on a busbar" rack_units="10"
               nameplate="15.1kW"/>
    </server>
    <server name="gb200-nvl72" summary="a rack of 18 trays" power="200W" busy_power="400W"
            source="a liquid-cooled tray, with few fans">
      <figures origin="datasheet" source="NVIDIA DGX GB200 user guide, and reports of its launch" enclosure_nodes="18"
               own_rack="yes" weight="1360kg" nameplate="120kW"/>
      <figures origin="datasheet" source="HPE: 115 of 132 kW" liquid_share="0.87"/>
      <figures source="27 trays, with power shelves and management switches" rack_units="48"/>
    </server>
    <server name="gb300-nvl72" like="gb200-nvl72">
      <figures origin="datasheet" source="Supermicro: 132 to 140 kW" nameplate="140kW"/>
    </server>
    <server name="mi300x-server" summary="8 modules, cooled by air" like="server" source="as a DGX H100, with 50 W more a GPU"
            rack_units="8" weight="130kg" nameplate="10.6kW"/>
    <server name="mi355x-server" summary="8 modules, cooled by liquid" like="server" rack_units="4" weight="120kg"
            nameplate="15kW" liquid_share="0.85" source="estimates for Supermicro's AS-4126GS-NMR-LCC"/>
    <server name="mi250x-blade" summary="two nodes, wholly cooled by liquid" source="as an HPE Cray EX235a; unverified"
            power="100W" busy_power="200W" enclosure_nodes="2" rack_units="2" weight="45kg" headroom="1.05"
            liquid_share="1"/>
    <server name="quong-unit" summary="two hosts and a box for their GPUs" power="150W" busy_power="200W"
            source="a 1U host of 2011, and half of the box">
      <figures origin="datasheet" source="INFN APE group" enclosure_nodes="2"/>
      <figures source="3U with four Fermi GPUs" unit_power="650W" unit_weight="16kg"/>
    </server>
  </parts>
</platform>
