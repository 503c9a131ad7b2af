#!/usr/bin/env bash
# Writes a page of each kind, and has headless Chromium run pages.js on them.
#   pages.sh RACKCAST
set -euo pipefail
command -v chromium >/dev/null || exit 77
rackcast=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache XDG_CONFIG_HOME=$scratch/config
cp tests/sim/reports/pages.js "$scratch"
echo '<!doctype html><meta charset="utf-8"><script src="pages.js"></script><pre id="verdict"></pre>' >"$scratch/index.html"

# [misfit=1] page NAME ARGUMENT...: what does not fit exits with 1, and still has a page.
page() {
    local status=0
    "$rackcast" "${@:2}" --html "$scratch/$1.html" >/dev/null || status=$?
    ((status == ${misfit:-0}))
    echo "<iframe id='$1' src='$1.html' width='1200'></iframe>" >>"$scratch/index.html"
}

markup='</script></pre><img src=x><b id=markup>&amp;"'
cat >"$scratch/<i>.lua" <<END
local text = [[$markup]]
return scenario {
  params = { label = { "" } },
  layouts = function() return { { label = text }, { label = "plain" }, metrics = { text } } end,
  run = function(rank) rank:phase(text) rank:sample(text, rank.id) rank:kernel(1) end,
  report = function(result) result:note(text) end,
}
END
echo 'return scenario { run = function() end }' >"$scratch/idle.lua"
printf 'op,nodes,gpus_per_node,bytes,time_us\nall_reduce,1,8,1024,20\nall_reduce,1,8,1048576,40\n' >"$scratch/<img src=x>.csv"
sed 's/gpu03/<img\/src=x>/; s/gpu0/node/; s/H100/H200/' calibration/examples/pairs.log >"$scratch/hosts.log"
echo '<platform name="&lt;img src=x>" format="1" extends="generic"/>' >"$scratch/markup.xml"

page message run pingpong platform=ideal bandwidth=1GB/s latency=1ms size=3MB --sensitivity
page node run stencil nodes=1 iterations=2 slow_gpu=5
page slow run collective gpus=1024 slow_link=node77.nic3:25%
page dead run collective op=all_to_all nodes=32 'fail=spine0+node3.nic0+leaf2<->spine1'
page deadLate run pingpong platform=quong dims=4x2x2 'fail=node10@1ns+node5.nic0<->node13.nic0@1ns+node6@1h'
page large run pingpong gpus=102400 peer=12000 size=1GB slow_link=node12000.nic0:10%
page torus run stencil platform=quong dims=4x2x2 iterations=1
page stream run trigger duration=2ms
page victim run collective size=64MiB nodes=32 gpus_per_node=1 switch_ports=8 placement=spread \
    beside='traffic pattern=incast size=8MiB steps=2'
page load sweep load topology=torus dims=4x4 latency=100ns load=0.1,0.4,0.7,1 pattern=uniform,tornado
page idle run "$scratch/idle.lua"
page markup run "$scratch/<i>.lua" "label=$markup"
page markupSweep sweep "$scratch/<i>.lua" "label=$markup,plain"
page markupLayouts search "$scratch/<i>.lua"
page calibrate calibrate "$scratch/<img src=x>.csv" -o "$scratch/fitted.xml"
page validate validate calibration/examples/two-nodes.csv platform="$scratch/fitted.xml"
printf 'model,gpus,tp,step_s\ngpt2-1.5b,8,1,4\ngpt2-1.5b,16,1,2\n<img src=x>,8,1,1\n' >"$scratch/steps.csv"
page calibrateJobs calibrate "$scratch/steps.csv" -o "$scratch/software.xml"
page validateJobs validate "$scratch/steps.csv" calibration/examples/steps-large.csv platform="$scratch/software.xml"
misfit=1 page check check calibration/examples/pairs.log "$scratch/<img src=x>.csv" "$scratch/hosts.log" 2>/dev/null
page scaling sweep stencil iterations=1 nodes=1,2,4 platform="$scratch/fitted.xml"
page sizes sweep pingpong platform=ideal bandwidth=1GB/s latency=0ms size=1MB,2MB,4MB peer=1,2
job=(train model=gpt2-1.5b tokens=1e10)
deadline=$("$rackcast" run "${job[@]}" gpus=16 --json | jq '(.metrics.job_time + .job_time_interval_s[1]) / 2')s
page job run "${job[@]}" gpus=16
page jobSweep sweep "${job[@]}" gpus=8,16,32
page jobSearch search "${job[@]}" gpus=16,64 deadline="$deadline" --as-given
page jobPlan plan "${job[@]}" gpus=16 deadline="$deadline"
page search search stencil iterations=1 nodes=1,2,4 site_power=30kW --all
misfit=1 page noDesign search stencil iterations=1 nodes=1,2 site_power=1kW 2>/dev/null
service=tests/cli/toy_service.lua
page serviceSweep sweep $service users=10,20,40 tp=2,4 replicas=1 target=55ms
page serviceSearch search $service target=32ms platform=dgx-h100,dgx-b200
page servicePlan plan $service tp=4 replicas=2 target=40ms
page plan plan platform=dgx-h100 nodes=8
page nvl72 plan copy platform=gb200-nvl72 gpus=576
page unpowered plan gpu=gpu gpu_link=pcie
page markupPlan plan platform="$scratch/markup.xml" nodes=1
misfit=1 page noFit plan copy platform=dgx-h100 nodes=8 site_power=10kW 2>/dev/null

chromium --headless --no-sandbox --disable-gpu --allow-file-access-from-files --user-data-dir="$scratch/profile" \
    --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
    --dump-dom "file://$scratch/index.html" 2>"$scratch/log" >"$scratch/result"
grep -q '>every check passed<' "$scratch/result" || {
    cat "$scratch/result"
    grep -v dbus "$scratch/log"
    exit 1
}
