<!-- Which part of the catalogue a device in a dump is. The first row whose conditions all hold is taken.
     Conditions: id (PCI vendor and device; from NVIDIA/open-gpu-kernel-modules and pci.ids), architecture, nvlinks (how
     many the GPU has; "0" only if the dump would show them), generation (of its PCIe link),
     c2c (NVLink-C2C joins it to its CPU).
     Results: part; stands_for, a product that the catalogue lacks, of the same PCIe generation; cpu;
     nvlink, where the part has none of its own;
     on the first row of a part, its usual rack (a server part) and the nvlink_nodes that NVLink joins in it,
     and the spare_links that some GPUs of a healthy board have fewer than others. -->
<products>
  <gpu id="10de:2330" part="h100-sxm"/>
  <gpu id="10de:2331" part="h100-pcie"/>
  <gpu id="10de:2335" part="h200-sxm"/>
  <gpu id="10de:2342" part="gh200" cpu="grace"/>
  <gpu id="10de:2901" part="b200"/>
  <gpu id="10de:2941" part="gb200" cpu="grace" rack="gb200-nvl72" nvlink_nodes="18"/>
  <gpu id="10de:3182" part="b300"/>
  <gpu id="10de:31c2" part="gb300" cpu="grace" rack="gb300-nvl72" nvlink_nodes="18"/>
  <gpu id="10de:2bb5" part="rtx-pro-6000"/>
  <gpu id="10de:2684" part="rtx-4090"/>
  <gpu id="10de:20b0" part="a100-sxm-40gb"/>
  <gpu id="10de:20b2" part="a100-sxm"/>
  <gpu id="10de:20b5" part="a100-pcie"/>
  <gpu id="10de:26b9" part="l40s"/>
  <gpu id="10de:1db5 10de:1db8" part="v100-sxm"/>
  <gpu id="10de:1db6" part="v100-pcie"/>
  <gpu id="10de:15f9" part="p100-sxm"/>
  <gpu id="10de:15f8" part="p100-pcie"/>
  <gpu id="10de:1020 10de:1021" part="k20x"/>
  <gpu id="10de:1023" part="k40"/>
  <gpu id="10de:1091" part="m2090"/>
  <gpu id="10de:1094" part="m2075"/>
  <gpu id="1002:7408" part="mi250x" spare_links="1"/>
  <gpu id="1002:74a1 1002:74a9 1002:74b5 1002:74bd" part="mi300x"/>
  <gpu id="1002:74a5 1002:74b9" part="mi325x"/>
  <gpu id="1002:75a3" part="mi355x"/>

  <gpu id="10de:2321" part="h100-pcie" stands_for="H100 NVL"/>
  <gpu id="10de:233b" part="h200-sxm" stands_for="H200 NVL"/>
  <gpu id="10de:2324" part="h100-sxm" stands_for="H800"/>
  <gpu id="10de:2348" part="gh200" cpu="grace" stands_for="GH200 with HBM3e"/>
  <gpu id="10de:2bb1" part="rtx-pro-6000" stands_for="RTX PRO 6000 Workstation Edition"/>
  <gpu id="10de:20f1" part="a100-pcie" stands_for="A100 PCIe of 40 GB"/>
  <gpu id="10de:1db1" part="v100-sxm" stands_for="V100 of 16 GB"/>
  <gpu id="10de:1db4" part="v100-pcie" stands_for="V100 PCIe of 16 GB"/>
  <gpu id="10de:15f7" part="p100-pcie" stands_for="P100 PCIe of 12 GB"/>
  <gpu id="10de:06d2" part="m2075" stands_for="M2070"/>
  <gpu id="1002:738c 1002:738e" part="mi250x" stands_for="MI100"/>
  <gpu id="1002:740c" part="mi250x" stands_for="MI250"/>
  <gpu id="1002:740f" part="mi250x" stands_for="MI210"/>
  <gpu id="1002:74a0" part="mi300x" stands_for="MI300A"/>
  <gpu id="1002:75a0" part="mi355x" stands_for="MI350X"/>

  <!-- Guesses. -->
  <gpu architecture="sm103" c2c="yes" part="gb300" cpu="grace"/>
  <gpu architecture="sm100" c2c="yes" part="gb200" cpu="grace"/>
  <gpu architecture="sm90" c2c="yes" part="gh200" cpu="grace"/>
  <gpu architecture="sm103" part="b300"/>
  <gpu architecture="sm100" part="b200"/>
  <gpu architecture="sm120" part="rtx-pro-6000"/>
  <gpu architecture="sm90" nvlinks="0" part="h100-pcie"/>
  <gpu architecture="sm90" part="h100-sxm"/>
  <gpu architecture="sm86 sm89" part="l40s" nvlink="nvlink3"/>
  <gpu architecture="sm80" nvlinks="0" part="a100-pcie"/>
  <gpu architecture="sm80" part="a100-sxm"/>
  <gpu architecture="sm70 sm75" nvlinks="0" part="v100-pcie"/>
  <gpu architecture="sm70 sm75" part="v100-sxm"/>
  <gpu architecture="sm60 sm61" nvlinks="0" part="p100-pcie"/>
  <gpu architecture="sm60 sm61" part="p100-sxm"/>
  <gpu architecture="gfx906 gfx908 gfx910 gfx90a" part="mi250x"/>
  <gpu architecture="gfx940 gfx941 gfx942" part="mi300x"/>
  <gpu architecture="gfx950" part="mi355x"/>
  <gpu nvlinks="18" part="h100-sxm"/>
  <gpu nvlinks="12" part="a100-sxm"/>
  <gpu nvlinks="6" part="v100-sxm"/>
  <gpu nvlinks="0" generation="1 2 3" part="v100-pcie"/>
  <gpu nvlinks="0" generation="4" part="a100-pcie"/>
  <gpu nvlinks="0" part="h100-pcie"/>
  <gpu generation="1 2 3" part="v100-sxm"/>
  <gpu generation="4" part="a100-sxm"/>
  <gpu part="h100-sxm"/>

  <!-- For dumps that give no rate: the fastest port of each family. -->
  <nic id="15b3:673c" rate="40Gbps"/>
  <nic id="15b3:1003 15b3:1004 15b3:1007 15b3:1011" rate="56Gbps"/>
  <nic id="15b3:1015 15b3:1016 15b3:101f" rate="25Gbps"/>
  <nic id="15b3:1013 15b3:1014 15b3:1017 15b3:1018 15b3:1019 15b3:101a 1d0f:efa0" rate="100Gbps"/>
  <nic id="15b3:101b 15b3:101c 15b3:101d 15b3:a2d6" rate="200Gbps"/>
  <nic id="15b3:1021 15b3:a2dc" rate="400Gbps"/>
  <nic id="15b3:1023" rate="800Gbps"/>
</products>
