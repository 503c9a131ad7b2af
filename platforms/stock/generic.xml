<platform name="generic" format="1" extends="network" summary="any GPU, node size and network; the start of a calibration">
  <param name="gpu" default="h100-sxm" help="one of the GPUs in `rackcast list`"/>
  <param name="gpus_per_node" default="8" help="0 for nodes without"/>

  <when param="gpus_per_node" is="0">
    <param name="nics_per_node" default="1" help="NICs, or torus cards"/>
    <node name="node" server="server">
      <cpu part="xeon" count="2">
        <nic part="$network-nic" total="$nics_per_node"/>
      </cpu>
    </node>
  </when>

  <when param="gpus_per_node" is_not="0">
    <param name="nics_per_node" default="$gpus_per_node" help="NICs, or torus cards"/>
    <when param="gpu" is="h100-pcie a100-pcie v100-pcie p100-pcie l40s rtx-pro-6000 rtx-4090 m2050 m2075 m2090 k20x k40 c1060">
      <param name="gpu_link" default="pcie" choices="nvswitch nvlink bridged-pairs pcie pcie-root"
             help="between the GPUs of a node; pcie-root has no PCIe switch"/>
    </when>
    <when param="gpu" is="p100-sxm mi250x mi300x mi325x mi355x">
      <param name="gpu_link" default="nvlink" choices="nvswitch nvlink bridged-pairs pcie pcie-root"
             help="between the GPUs of a node; pcie-root has no PCIe switch"/>
    </when>
    <when param="gpu" is_not="h100-pcie a100-pcie v100-pcie p100-pcie l40s rtx-pro-6000 rtx-4090 m2050 m2075 m2090 k20x k40 c1060">
      <when param="gpu" is_not="p100-sxm mi250x mi300x mi325x mi355x">
        <param name="gpu_link" default="nvswitch" choices="nvswitch nvlink bridged-pairs pcie pcie-root"
               help="between the GPUs of a node; pcie-root has no PCIe switch"/>
      </when>
    </when>

    <!-- Only AMD's sockets have the lanes for four GPUs and their NICs without a switch. -->
    <when param="gpu" is_not="gh200 gb200 gb300">
      <when param="gpu_link" is="pcie-root"><param name="cpu" default="epyc" help="the part of both sockets"/></when>
      <when param="gpu_link" is_not="pcie-root">
        <param name="cpu" default="xeon" help="the part of both sockets"/>
        <param name="pcie_switches" default="$gpus_per_node" help="in a node, among which its GPUs and NICs are dealt"/>
      </when>
    </when>

    <node name="node" server="server">
      <when param="gpu" is="gh200 gb200 gb300">
        <cpu part="grace" count="$gpus_per_node">
          <gpu part="$gpu"/>
          <nic part="$network-nic" total="$nics_per_node"/>
        </cpu>
      </when>
      <when param="gpu" is_not="gh200 gb200 gb300">
        <cpu part="$cpu" count="2">
          <when param="gpu_link" is="pcie-root">
            <gpu part="$gpu" total="$gpus_per_node"/>
            <nic part="$network-nic" total="$nics_per_node"/>
          </when>
          <when param="gpu_link" is_not="pcie-root">
            <!-- A B300 speaks Gen6 to its switch, but the CPU has only Gen5. -->
            <when param="gpu" is="b300">
              <pcie-switch part="pcie-switch" total="$pcie_switches" link="pcie5-x16">
                <gpu part="$gpu" total="$gpus_per_node"/>
                <nic part="$network-nic" total="$nics_per_node"/>
              </pcie-switch>
            </when>
            <when param="gpu" is_not="b300">
              <pcie-switch part="pcie-switch" total="$pcie_switches">
                <gpu part="$gpu" total="$gpus_per_node"/>
                <nic part="$network-nic" total="$nics_per_node"/>
              </pcie-switch>
            </when>
          </when>
        </cpu>
      </when>
      <when param="gpu_link" is="nvswitch"><nvswitch/></when>
      <when param="gpu_link" is="bridged-pairs"><nvlink-mesh gpus="2"/></when>
      <when param="gpu_link" is="nvlink">
        <when param="gpu" is_not="mi250x"><nvlink-mesh/></when>
        <when param="gpu" is="mi250x">
          <when param="gpus_per_node" is_not="8"><nvlink-mesh/></when>
          <when param="gpus_per_node" is="8">
            <wire from="gpu0" to="gpu1" link="xgmi-mi250" lanes="4"/>
            <wire from="gpu2" to="gpu3" link="xgmi-mi250" lanes="4"/>
            <wire from="gpu4" to="gpu5" link="xgmi-mi250" lanes="4"/>
            <wire from="gpu6" to="gpu7" link="xgmi-mi250" lanes="4"/>
            <wire from="gpu0" to="gpu6" link="xgmi-mi250" lanes="2"/>
            <wire from="gpu2" to="gpu4" link="xgmi-mi250" lanes="2"/>
            <wire from="gpu0" to="gpu2" link="xgmi-mi250" lanes="1"/>
            <wire from="gpu1" to="gpu3" link="xgmi-mi250" lanes="1"/>
            <wire from="gpu1" to="gpu5" link="xgmi-mi250" lanes="1"/>
            <wire from="gpu3" to="gpu7" link="xgmi-mi250" lanes="1"/>
            <wire from="gpu4" to="gpu6" link="xgmi-mi250" lanes="1"/>
            <wire from="gpu5" to="gpu7" link="xgmi-mi250" lanes="1"/>
          </when>
        </when>
      </when>
    </node>
  </when>

  <nodes type="node" count="2"/>
</platform>
