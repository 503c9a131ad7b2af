#!/usr/bin/env bash
# Runs the same messages under smpirun on a SimGrid platform and under rackcast on its import, and holds each message's
# time to 2 %.
#   agreement.sh RACKCAST [PLATFORM...]
set -euo pipefail
rackcast=$1
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
smpicc -O1 "$here/traffic.c" -o "$scratch/traffic"

# worst_error PLATFORM PATTERN: in per cent. Fails unless both simulators time the same messages.
worst_error() {
    "$rackcast" import "$1" -o "$scratch/imported.xml" --json | jq -r '.hosts[]' >"$scratch/hosts" || return
    smpirun -np "$(wc -l <"$scratch/hosts")" -hostfile "$scratch/hosts" -platform "$1" "$scratch/traffic" "$2" \
        --cfg=network/model:CM02 --cfg=network/TCP-gamma:1e30 --cfg=network/crosstraffic:0 \
        --cfg=smpi/simulate-computation:no --cfg=smpi/send-is-detached-thresh:0 --cfg=smpi/wtime:0 \
        --log=root.thres:error >"$scratch/smpi" || return
    "$rackcast" run "$here/traffic.lua" platform="$scratch/imported.xml" pattern="$2" backend=fluid 2>&1 | awk '
        NR == FNR { expected[$1] = $2; rows++; next }
        $1 in expected { error = 100 * ($2 / expected[$1] - 1); error = error < 0 ? -error : error; found++ }
        error > worst { worst = error }
        END { printf "%5.2f", worst; exit rows < 2 || found != rows }' "$scratch/smpi" -
}

# SimGrid shares a link in inverse proportion to the flows' latencies, and equally where they have none. So ping-pongs
# test the latencies, and an all-to-all without them tests which messages contend.
compare() {
    local alone contended
    sed -E 's/(lat|latency)="[^"]*"/\1="0s"/g' "$1" >"$scratch/instant.xml"
    alone=$(worst_error "$1" ping-pong)
    contended=$(worst_error "$scratch/instant.xml" all-to-all)
    echo "$alone % alone, $contended % contended: ${2:-$1}"
    awk "BEGIN { exit $alone > 2 || $contended > 2 }"
}

# compare_cluster ATTRIBUTES
compare_cluster() {
    cat >"$scratch/cluster.xml" <<END
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" speed="1Gf" bw="125MBps" lat="50us" $1/>
</platform>
END
    compare "$scratch/cluster.xml" "$1"
}

if (($# > 1)); then
    for platform in "${@:2}"; do compare "$platform"; done
    exit
fi

compare_cluster 'radical="0-2,7,9-10"'
compare_cluster 'radical="0-4" sharing_policy="SHARED" bb_bw="625MBps" bb_lat="20us"'
compare_cluster 'radical="0-4" sharing_policy="FATPIPE"'
compare_cluster 'radical="0-4" limiter_link="180MBps" bb_bw="200MBps" bb_lat="1ms" bb_sharing_policy="FATPIPE"'
compare_cluster 'radical="0-11" topology="TORUS" topo_parameters="3,2,2"'
compare_cluster 'radical="0-14" topology="TORUS" topo_parameters="5,1,3"'
compare_cluster 'radical="0-11" topology="FAT_TREE" topo_parameters="2;4,3;1,2;1,1" limiter_link="10GBps"'
compare_cluster 'radical="0-11" topology="FAT_TREE" topo_parameters="3;2,3,2;1,2,2;1,1,1"'
compare_cluster 'radical="0-11" topology="DRAGONFLY" topo_parameters="2,2;1,1;3,1;2"'
compare_cluster 'radical="0-7" topology="DRAGONFLY" topo_parameters="1,1;4,2;1,1;2"'
for platform in "$here"/*.xml; do compare "$platform"; done
sed 's/"Floyd"/"Dijkstra"/' "$here/floyd.xml" >"$scratch/dijkstra.xml"
compare "$scratch/dijkstra.xml" 'the same ring, by Dijkstra'
