<!-- GPUs. Rates are dense, and memory is what a program can have, which is not the marketed size.
     Driver costs were measured on the H100 alone, and are assumed for the others. -->
<platform format="1">
  <parts origin="assumed" source="as measured on an H100">
    <gpu name="gpu" summary="a start for your own" fp32="1TFLOPS" memory="16GiB" memory_bandwidth="500GB/s"
         memory_efficiency="0.88" fp64_efficiency="0.9" fp32_efficiency="0.75" tf32_efficiency="0.75"
         fp16_efficiency="0.72" bf16_efficiency="0.72" fp8_efficiency="0.62"
         launch="3.6us" kernel_gap="2us" synchronize="3us" gemm_launch="3us" gemm_gap="3us" tile_ramp="128"
         copy_engines="3" copy_call="1.5us" upload_gap="2.6us" download_gap="2us" copy_latency="0.3us"
         inline_limit="32KiB" inline_rate="11GB/s" inline_saving="0.5" host_link="pcie4-x16">
      <figures source="a little below fp8; none was measured" fp4_efficiency="0.6"/>
      <figures source="a kernel that polls a flag" post="1us"/>
      <figures source="typical of three PCIe servers; others reach from a third of it to twice" host_access_rate="28GB/s"/>
      <figures source="as measured on an H200" clock_gain="0.5" traffic_drag="0.4"/>
    </gpu>
  </parts>

  <parts origin="datasheet" source="NVIDIA data sheets">
    <gpu name="h100-sxm" like="gpu" fp64="67TFLOPS" fp32="67TFLOPS" tf32="494TFLOPS" fp16="989TFLOPS" bf16="989TFLOPS"
         fp8="1979TFLOPS" multiprocessors="132" memory_bandwidth="3.35TB/s" rated_power="700W"
         host_link="pcie5-x16" peer_link="nvlink4" peer_switch="nvswitch3" library="nccl-hopper">
      <figures origin="measured" source="rackcast-probe, calibration/examples/h100-probe.json"
               memory="79.18GiB" memory_efficiency="0.88" fp64_efficiency="0.9" fp32_efficiency="0.75" tf32_efficiency="0.75"
               fp16_efficiency="0.72" bf16_efficiency="0.72" fp8_efficiency="0.62"
               launch="3.6us" kernel_gap="2us" synchronize="3us" gemm_launch="3us" gemm_gap="3us" tile_ramp="128"
               copy_call="1.5us" upload_gap="2.6us" download_gap="2us" copy_latency="0.3us"
               inline_limit="32KiB" inline_rate="11GB/s" inline_saving="0.5"
               idle_power="77W" waiting_power="127W" busy_power="699W"/>
      <figures origin="assumed" source="about the A100's rate for each multiprocessor and clock" mma_sync="0.63"/>
    </gpu>
    <gpu name="h200-sxm" like="h100-sxm" memory_bandwidth="4.8TB/s">
      <figures origin="measured" source="rackcast-probe, calibration/examples/h200-probe.json"
               memory="139.8GiB" memory_efficiency="0.863" idle_power="84W" waiting_power="128W" busy_power="692W"/>
      <figures origin="measured" source="fitted to kernels beside a stand-in for NCCL's, tests/platforms/h200_beside.csv"
               clock_gain="0.5" traffic_drag="0.4"/>
    </gpu>
    <gpu name="gh200" summary="the GPU of the superchip" like="h100-sxm" memory_bandwidth="4TB/s"
         host_link="nvlink-c2c">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="94.5GiB"/>
      <figures origin="assumed" source="a 680 W superchip, less its CPU" busy_power="560W" rated_power="560W"/>
      <figures origin="assumed" source="NVLink-C2C is no bottleneck" host_access_rate="unlimited"/>
    </gpu>
    <gpu name="h100-pcie" like="gpu" fp64="51TFLOPS" fp32="51TFLOPS" tf32="378TFLOPS" fp16="756TFLOPS" bf16="756TFLOPS"
         fp8="1513TFLOPS" multiprocessors="114" memory_bandwidth="2TB/s" busy_power="350W"
         host_link="pcie5-x16" peer_link="nvlink-bridge" library="nccl-hopper">
      <figures origin="assumed" source="as the SXM" memory="79.18GiB" mma_sync="0.63"/>
      <figures origin="assumed" source="half the SXM's power limit" idle_power="50W" waiting_power="85W"
               fp16_efficiency="0.62" bf16_efficiency="0.62" fp8_efficiency="0.55"/>
    </gpu>

    <gpu name="b200" like="gpu" fp64="37TFLOPS" fp32="80TFLOPS" tf32="1125TFLOPS" fp16="2250TFLOPS" bf16="2250TFLOPS"
         fp8="4500TFLOPS" fp4="9000TFLOPS" multiprocessors="148" memory_bandwidth="7.7TB/s" busy_power="1000W"
         host_link="pcie5-x16" peer_link="nvlink5" peer_switch="nvswitch4" library="nccl-blackwell">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="178.35GiB"/>
      <figures origin="assumed" source="nvidia-smi printouts" idle_power="140W" waiting_power="220W"/>
      <figures origin="assumed" source="its best product (78 % of peak), lowered as the H100's is at the power limit"
               fp16_efficiency="0.69" bf16_efficiency="0.69" fp8_efficiency="0.59"/>
      <figures origin="assumed" source="as fast in each multiprocessor as on the H100" mma_sync="0.33"/>
    </gpu>
    <gpu name="gb200" summary="one GPU of the superchip" like="b200" fp64="40TFLOPS" tf32="1225TFLOPS" fp16="2450TFLOPS"
         bf16="2450TFLOPS" fp8="4900TFLOPS" fp4="9800TFLOPS" memory_bandwidth="8TB/s" busy_power="1200W"
         host_link="nvlink-c2c">
      <figures origin="measured" source="as the device reports them" memory="185GiB" multiprocessors="152"/>
      <figures origin="assumed" source="NVLink-C2C is no bottleneck" host_access_rate="unlimited"/>
    </gpu>
    <gpu name="b300" like="b200" fp4="13500TFLOPS" busy_power="1100W" source="NVIDIA/dgxc-benchmarking">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="267.69GiB"/>
      <figures origin="assumed" source="1/64 of single precision, as Blackwell Ultra has few FP64 units" fp64="1.25TFLOPS"/>
      <figures origin="assumed" source="nvidia-smi printouts" idle_power="180W" waiting_power="240W"/>
      <figures origin="assumed" source="half again the B200's peak, on a tenth more power" fp4_efficiency="0.5"/>
      <figures origin="assumed" source="Blackwell Ultra doubles the special function units" exp_rate="10TFLOPS"/>
      <figures source="ASUS XA NB3I-E12, second-hand" host_link="pcie6-x16"/>
    </gpu>
    <gpu name="gb300" summary="one GPU of the superchip" like="gb200" fp4="14700TFLOPS" busy_power="1400W"
         source="NVIDIA/dgxc-benchmarking">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="276.5GiB"/>
      <figures origin="assumed" source="as the B300" fp64="1.25TFLOPS" fp4_efficiency="0.5" idle_power="180W"
               waiting_power="240W" exp_rate="10TFLOPS"/>
    </gpu>
    <gpu name="rtx-pro-6000" summary="Blackwell Server Edition" like="gpu" multiprocessors="188"
         memory_bandwidth="1597GB/s" busy_power="600W" host_link="pcie5-x16" library="nccl-blackwell">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="94.97GiB"/>
      <figures origin="assumed" source="the Workstation Edition's 503.8 TFLOPS in bf16, at a clock of 2.43 GHz for 2.62"
               fp64="1.8TFLOPS" fp32="117TFLOPS" tf32="234TFLOPS" fp16="468TFLOPS" bf16="468TFLOPS" fp8="936TFLOPS"
               fp4="1872TFLOPS"/>
      <figures origin="assumed" source="as the L40S" idle_power="35W" waiting_power="90W"/>
    </gpu>

    <gpu name="a100-sxm" like="gpu" fp64="19.5TFLOPS" fp32="19.5TFLOPS" tf32="156TFLOPS" fp16="312TFLOPS" bf16="312TFLOPS"
         multiprocessors="108" memory_bandwidth="2.039TB/s" busy_power="400W"
         peer_link="nvlink3" peer_switch="nvswitch2" library="nccl-ampere">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="79.25GiB"/>
      <figures origin="measured" source="best product in stas00/ml-engineering" fp16_efficiency="0.87" bf16_efficiency="0.87"/>
      <figures origin="assumed" source="16 a clock in each multiprocessor" exp_rate="2.44TFLOPS"/>
      <figures origin="assumed" source="nvidia-smi printouts" idle_power="60W" waiting_power="90W"/>
    </gpu>
    <gpu name="a100-sxm-40gb" like="a100-sxm" memory_bandwidth="1555GB/s">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="39.49GiB"/>
    </gpu>
    <gpu name="a100-pcie" like="a100-sxm" memory_bandwidth="1.94TB/s" busy_power="300W" peer_link="nvlink-bridge"
         peer_switch="">
      <figures origin="measured" source="best product in stas00/ml-engineering" fp16_efficiency="0.81" bf16_efficiency="0.81"/>
    </gpu>
    <gpu name="l40s" like="gpu" fp32="91.6TFLOPS" tf32="183TFLOPS" fp16="362TFLOPS" bf16="362TFLOPS" fp8="733TFLOPS"
         multiprocessors="142" memory_bandwidth="864GB/s" busy_power="350W" library="nccl-ampere">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="44.53GiB"/>
      <figures origin="assumed" source="1/64 of single precision; nvidia-smi printouts" fp64="1.4TFLOPS"
               idle_power="35W" waiting_power="80W"/>
    </gpu>
    <gpu name="rtx-4090" summary="GeForce; tensor rates are those with fp32 sums, half of the advertised" like="gpu"
         fp32="82.6TFLOPS" tf32="82.6TFLOPS" fp16="165.2TFLOPS" bf16="165.2TFLOPS" fp8="330.3TFLOPS" multiprocessors="128"
         memory_bandwidth="1008GB/s" busy_power="450W" library="nccl-ampere" peer_access="no"
         source="NVIDIA Ada white paper, second-hand">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="23.52GiB"/>
      <figures origin="assumed" source="1/64 of single precision; power is unverified" fp64="1.29TFLOPS"
               idle_power="20W" waiting_power="65W"/>
      <figures origin="assumed" source="at half rate its tensor cores stay below the power limit"
               tf32_efficiency="0.92" fp16_efficiency="0.92" bf16_efficiency="0.92" fp8_efficiency="0.9"/>
    </gpu>

    <gpu name="v100-sxm" like="gpu" fp64="7.8TFLOPS" fp32="15.7TFLOPS" fp16="125TFLOPS" multiprocessors="80"
         memory_bandwidth="900GB/s" busy_power="300W" host_link="pcie3-x16" peer_link="nvlink2" peer_switch="nvswitch2"
         library="nccl-volta">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="31.73GiB"/>
      <figures origin="assumed" source="nvidia-smi printouts" idle_power="40W" waiting_power="60W"/>
      <figures origin="assumed" source="16 a clock in each multiprocessor" exp_rate="1.96TFLOPS"/>
    </gpu>
    <gpu name="v100-pcie" like="v100-sxm" fp64="7TFLOPS" fp32="14TFLOPS" fp16="112TFLOPS" busy_power="250W"
         peer_link="" peer_switch=""/>
    <gpu name="p100-sxm" like="v100-sxm" fp64="5.3TFLOPS" fp32="10.6TFLOPS" fp16="21.2TFLOPS" multiprocessors="56"
         memory_bandwidth="720GB/s" peer_link="nvlink1" peer_switch="">
      <figures origin="measured" source="the total that CUDA reports, from public logs" memory="15.89GiB"/>
    </gpu>
    <gpu name="p100-pcie" like="p100-sxm" fp64="4.7TFLOPS" fp32="9.3TFLOPS" fp16="18.7TFLOPS" memory_bandwidth="732GB/s"
         busy_power="250W" peer_link="" source="NVIDIA's figures for the card of 16 GB, second-hand">
      <figures origin="assumed" source="unverified" idle_power="27W" waiting_power="40W"/>
      <figures origin="assumed" source="16 a clock in each multiprocessor" exp_rate="1.16TFLOPS"/>
    </gpu>

    <gpu name="m2050" like="gpu" fp64="515GFLOPS" fp32="1.03TFLOPS" multiprocessors="14" memory="3GiB"
         memory_bandwidth="148.4GB/s" busy_power="225W" copy_engines="2" host_link="pcie2-x16">
      <figures origin="assumed" source="no published figure" idle_power="45W" waiting_power="80W" memory_efficiency="0.75"/>
      <figures origin="measured" source="set from 16.8 us for a staged message on APEnet+ (arXiv:1307.8276)"
               synchronize="0.73us"/>
      <figures origin="assumed" source="unverified" peer_read_rate="1.5GB/s"/>
    </gpu>
    <gpu name="m2075" like="m2050" origin="assumed" source="as the M2050, whose cores and clock it has" memory="6GiB"
         memory_bandwidth="150GB/s"/>
    <gpu name="m2090" like="m2050" fp64="666GFLOPS" fp32="1.332TFLOPS" multiprocessors="16" memory="6GiB"
         memory_bandwidth="177.4GB/s"/>
    <gpu name="k20x" like="m2050" fp64="1.31TFLOPS" fp32="3.95TFLOPS" memory="6GiB" busy_power="235W">
      <figures origin="assumed" source="unverified" memory_bandwidth="250GB/s" idle_power="25W"
               peer_read_rate="3.4GB/s"/>
    </gpu>
    <gpu name="k40" like="k20x" origin="assumed" source="unverified" fp64="1.43TFLOPS" fp32="4.29TFLOPS"
         multiprocessors="15" memory="12GiB" memory_bandwidth="288GB/s" peer_read_rate="unlimited" host_link="pcie3-x16"/>
    <gpu name="c1060" like="m2050" origin="assumed" source="unverified" fp64="78GFLOPS" fp32="622GFLOPS"
         multiprocessors="30" memory="4GiB" memory_bandwidth="102GB/s" busy_power="188W" copy_engines="1"
         inline_limit="0">
      <figures origin="assumed" source="set from 0.3 GB/s for small buffers, taken as 4 KiB" synchronize="5us"/>
    </gpu>
  </parts>

  <parts origin="datasheet" source="AMD data sheet">
    <gpu name="mi300x" like="gpu" fp64="81.7TFLOPS" fp32="163.4TFLOPS" tf32="653TFLOPS" fp16="1307TFLOPS" bf16="1307TFLOPS"
         fp8="2615TFLOPS" multiprocessors="304" memory="192GiB" memory_bandwidth="5.3TB/s" busy_power="750W"
         host_link="pcie5-x16" peer_link="xgmi" library="rccl">
      <figures origin="measured" source="best product in stas00/ml-engineering" fp16_efficiency="0.51" bf16_efficiency="0.51"/>
      <figures origin="assumed" source="no published figure" fp8_efficiency="0.45" idle_power="140W" waiting_power="200W"/>
    </gpu>
    <gpu name="mi325x" like="mi300x" memory="256GiB" memory_bandwidth="6TB/s" busy_power="1000W"
         source="AMD data sheet, as compiled in stas00/ml-engineering">
      <figures origin="measured" source="best product in stas00/ml-engineering" fp16_efficiency="0.6" bf16_efficiency="0.6"/>
      <figures origin="assumed" source="in proportion to the MI300X" fp8_efficiency="0.53"/>
    </gpu>
    <gpu name="mi355x" like="gpu" source="AMD data sheet, as compiled in stas00/ml-engineering"
         fp32="157.3TFLOPS" fp16="2500TFLOPS" bf16="2500TFLOPS" fp8="5000TFLOPS"
         fp4="10100TFLOPS" multiprocessors="256" memory="288GiB" memory_bandwidth="8TB/s" busy_power="1400W"
         host_link="pcie5-x16" peer_link="xgmi-mi350" library="rccl">
      <figures origin="measured" source="best product in stas00/ml-engineering" fp16_efficiency="0.63" bf16_efficiency="0.63"/>
      <figures origin="assumed" source="half of single precision; unverified" fp64="78.6TFLOPS"/>
      <figures origin="assumed" source="in proportion to the MI300X" fp8_efficiency="0.55" fp4_efficiency="0.45"
               idle_power="240W" waiting_power="320W"/>
    </gpu>
    <gpu name="mi250x" summary="one die (GCD), which software sees as a GPU; a module has two" like="gpu"
         source="half of AMD's data sheet, as compiled in stas00/ml-engineering"
         fp32="23.95TFLOPS" fp16="191.5TFLOPS" bf16="191.5TFLOPS" multiprocessors="110" memory="64GiB"
         memory_bandwidth="1638GB/s" busy_power="250W" rated_power="280W" peer_link="xgmi-mi250" library="rccl">
      <figures origin="assumed" source="unverified" fp64="23.95TFLOPS" fp16_efficiency="0.65" bf16_efficiency="0.65"
               memory_efficiency="0.8" idle_power="45W" waiting_power="75W"/>
    </gpu>
  </parts>
</platform>
