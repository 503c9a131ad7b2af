<!-- Switched networks. Each has a NAME-link, a NAME-nic and a NAME-switch, so that network=NAME finds all three. -->
<platform format="1">
  <parts origin="assumed">
    <link name="infiniband-link" latency="25ns" source="5 m of cable">
      <figures origin="datasheet" source="InfiniBand NDR; 8 W for each 400 Gb/s optic" protocol="infiniband"
               rate="400Gbps" terabit_power="40W"/>
      <figures source="the most that a lane's 12-bit credits can advertise; no switch's figure is published"
               buffer="128KiB" service_levels="8"/>
    </link>
    <nic name="infiniband-nic" source="1.3 us between hosts, as UCX and GPUDirect benchmarks report"
         latency="200ns" fetch_latency="500ns" gpu_latency="200ns" inline_limit="220" message_rate="100MHz"
         post_overhead="100ns" send_overhead="200ns" receive_overhead="80ns" eager_limit="8KiB" eager_copy_rate="8GB/s"
         rendezvous_trips="2" rendezvous_overhead="300ns" gpudirect="yes" staging_chunk="512KiB"
         host_link="pcie6-x16">
      <figures source="UCX's RX_QUEUE_LEN; its window of 512 for each peer is renewed whenever the receiver polls"
               eager_buffers="4096"/>
      <figures source="ConnectX-7: 25 W at 400 Gb/s" terabit_power="62.5W"/>
      <figures source="one retry at NCCL's default NCCL_IB_TIMEOUT of 20" detection="4.3s"/>
    </nic>
    <switch name="infiniband-switch" latency="130ns" source="as the HDR switch" reduces="yes">
      <figures origin="datasheet" source="NVIDIA QM9700: 747 W without optics" ports="64" terabit_power="29.18W"/>
      <figures origin="datasheet" source="NVIDIA QM9700: 1 U, 14.8 kg, 1720 W at most; Q3400: 4 U, 60 kg, 7 kW"
               unit_ports="64" unit_power="1.95kW" unit_weight="14.8kg" headroom="1.366"/>
    </switch>

    <link name="roce-link" like="infiniband-link" protocol="ethernet" congestion_control="dcqcn" buffer="2.5MB"
          source="PFC with DCQCN; a 64th of the 160 MB that a Spectrum-4 or Tomahawk 5 shares among its ports"/>
    <nic name="roce-nic" like="infiniband-nic" latency="300ns" source="a little slower than InfiniBand"/>
    <switch name="roce-switch" latency="600ns" source="typical of cut-through Ethernet" ports="64">
      <figures origin="datasheet" source="NVIDIA SN5600: 940 W for 128 ports of 400 Gb/s" terabit_power="18.36W"/>
      <figures origin="datasheet" source="NVIDIA SN5600: 2 U, 23.5 kg; SN5610: 2080 W at most" unit_ports="64"
               unit_power="1.95kW" unit_weight="11.75kg" headroom="1.06"/>
    </switch>

    <link name="slingshot-link" like="infiniband-link" protocol="ethernet" payload="2048" header="62" terabit_power="45W"
          source="a shortened Ethernet frame">
      <figures origin="datasheet" source="HPE Slingshot 11" rate="200Gbps"/>
      <figures source="NSCC's windows stand for its own congestion control" flow_control="credits" buffer="512KiB"
               congestion_control="nscc"/>
    </link>
    <nic name="slingshot-nic" like="infiniband-nic" latency="450ns" eager_limit="16KiB" terabit_power="100W"
         source="about 2 us between hosts"/>
    <switch name="slingshot-switch" latency="350ns" terabit_power="30W" source="a 250 W chip, with its board and supplies">
      <figures source="as InfiniBand switches" unit_ports="64" unit_power="1.95kW" unit_weight="14.8kg" headroom="1.366"/>
      <figures origin="datasheet" source="HPE Rosetta" ports="64"/>
    </switch>

    <link name="efa-link" like="roce-link" payload="8192" flow_control="lossy" congestion_control="nscc"
          source="SRD in jumbo frames; NSCC stands for its sprayed windows"/>
    <nic name="efa-nic" summary="AWS's Elastic Fabric Adapter; the four 100 Gb/s cards of one GPU count as one"
         like="roce-nic" latency="9us" message_rate="4MHz" source="about 20 us between GPUs">
      <figures origin="datasheet" source="aws/aws-ofi-nccl, for p4d and p5" reported_latency="75us"/>
    </nic>
    <switch name="efa-switch" like="roce-switch"/>

    <link name="tcp-link" like="roce-link" payload="8948" header="90" flow_control="lossy" congestion_control="nscc"
          source="TCP in jumbo frames; NSCC stands for its windows"/>
    <nic name="tcp-nic" summary="Ethernet through the kernel's sockets" like="roce-nic" latency="10us" gpudirect="no"
         message_rate="1MHz" post_overhead="2us" send_overhead="2us" receive_overhead="2us" eager_limit="64KiB"
         source="about 25 us between hosts, with a system call at each end">
      <figures source="one core copies each connection's data" connection_rate="2.5GB/s"/>
    </nic>
    <switch name="tcp-switch" like="roce-switch"/>
  </parts>
</platform>
