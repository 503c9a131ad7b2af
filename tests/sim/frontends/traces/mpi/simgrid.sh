#!/usr/bin/env bash
# Traces an MPI program under smpirun on exported platforms, and holds each replay to the time that smpirun gave.
#   simgrid.sh RACKCAST [survey]
# The survey prints the differences over more sizes and platforms. WORK sets the seconds of work between calls.
source tests/sim/frontends/traces/mpi/common.sh

# compare PERCENT RANKS BYTES PATTERNS name=value...
compare() {
    local limit=$1 ranks=$2 bytes=$3 patterns=$4 pattern expected
    shift 4
    "$rackcast" export simgrid buffer=host "$@" -o platform.xml
    for pattern in $patterns; do
        expected=$(simulate "$ranks" "$pattern" "$bytes" 3 "${WORK:-1e-5}")
        agree "$limit" "$(replay trace=run.txt collectives=smpi "$@")" "$expected" "$pattern, $bytes B, $*"
    done
}

if [[ ${2-} == survey ]]; then
    all="relay halo shift farm allreduce even uneven overlap"
    for bytes in 64 4096 65536 1048576; do
        compare 100 6 $bytes "$all" platform=ideal nodes=6
        compare 100 8 $bytes "$all" platform=generic gpus_per_node=0 nodes=8
        compare 100 12 $bytes "$all" platform=generic gpus_per_node=0 nodes=3 ranks_per_node=4
        compare 100 16 $bytes "$all" platform=dgx-h100 nodes=2
        compare 100 9 $bytes "$all" platform=quong dims=3x3x1 ranks_per_node=1
    done
    exit
fi

# Where the two have the same costs, only SMPI's envelope of 16 bytes lies between them.
compare 0.1 5 65536 "relay+halo+shift farm+even+uneven+overlap" platform=ideal nodes=5
compare 2 6 1048576 "halo+shift even+uneven" platform=generic gpus_per_node=0 nodes=6

# The default collectives, against the same algorithm in SMPI.
"$rackcast" export simgrid buffer=host platform=ideal nodes=4 -o platform.xml
expected=$(simulate 4 allreduce 65536 3 1e-5 --cfg=smpi/allreduce:rdb)
agree 2 "$(replay trace=run.txt platform=ideal algorithm=recursive-doubling)" "$expected" "recursive doubling"

expected=$(simulate 4 halo 65536 3 1e-5 --cfg=tracing/smpi/format/ti-one-file:yes)
agree 0.1 "$(replay trace=run.txt platform=ideal)" "$expected" "one file"

expected=$(simulate 4 halo 65536 3 1e-5)
mkdir moved
mv run.txt run.txt_files moved
for path in moved moved/run.txt moved/run.txt_files; do
    agree 0.1 "$(replay trace=$path platform=ideal)" "$expected" "$path"
done

files=(moved/run.txt_files/*)
truncate --size=-11 "${files[2]}"
refused moved "rank 2 stops before its finalize"
simulate 4 halves 65536 1 0 >/dev/null
refused run.txt "SimGrid records no communicator"
smpirun -np 2 -platform platform.xml -trace -trace-file paje --log=root.thres:critical ./simulated relay 8 1 0 >/dev/null
refused paje "is a Paje trace; run smpirun with -trace-ti"
