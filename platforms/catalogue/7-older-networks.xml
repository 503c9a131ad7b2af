<!-- The networks that the research systems were built on, or compared with. -->
<platform format="1">
  <parts origin="assumed" source="QDR InfiniBand of 2012">
    <link name="qdr-link" like="infiniband-link" rate="40Gbps" payload="2048"/>
    <nic name="qdr-nic" like="infiniband-nic" latency="350ns" gpudirect="no" power="9W" host_link="pcie2-x8">
      <figures origin="measured" source="set from 6.5 us by MPI with GPUDirect on HA-PACS/TCA (GTC 2014)"
               gpu_overhead="4.35us" gpu_latency="0ns"/>
      <figures source="as MVAPICH2 is commonly tuned" staging_chunk="256KiB" direct_limit="32KiB"/>
    </nic>
    <switch name="qdr-switch" ports="36" latency="100ns" port_power="4W" rack_units="1" weight="8kg"/>
  </parts>

  <parts origin="datasheet" source="UDP over IPv4 in standard frames, with preamble and gap">
    <link name="1gbe-link" protocol="ethernet" rate="1Gbps" payload="1472" header="66">
      <figures origin="assumed" source="cable and transceivers" latency="500ns" power="1W"/>
      <figures origin="assumed" source="no pause frames, and a port's part of a switch's few megabytes"
               flow_control="lossy" buffer="256KiB"/>
      <figures origin="assumed" source="NSCC stands for TCP's windows; datagrams have none" congestion_control="nscc"/>
    </link>
    <link name="10gbe-link" like="1gbe-link" rate="10Gbps"/>
    <link name="40gbe-link" like="1gbe-link" rate="40Gbps"/>
  </parts>

  <parts origin="assumed">
    <nic name="socket-nic" summary="Ethernet through the kernel's stack" source="typical of Linux in 2015"
         latency="4us" post_overhead="2.5us" send_overhead="2.5us" receive_overhead="2.5us" eager_limit="256KiB"
         eager_copy_rate="4GB/s" power="8W" host_link="pcie3-x8">
      <figures source="as InfiniBand; a socket's own limit is in bytes" eager_buffers="4096"/>
    </nic>
    <switch name="ethernet-switch" source="a top-of-rack switch of 2015" ports="48" latency="2us" port_power="3W"
            rack_units="1" weight="8kg"/>
  </parts>
</platform>
