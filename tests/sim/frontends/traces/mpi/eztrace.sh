#!/usr/bin/env bash
# Traces an MPI program with EZTrace under Open MPI, and replays the OTF2 archive.
#   eztrace.sh RACKCAST
# A recording's times depend on the machine's load, so no check has a tolerance for them.
source tests/sim/frontends/traces/mpi/common.sh
OMPI_CC=gcc mpicc.openmpi -O1 "$program" -o real

# record RANKS WORDS...: traces the program into real_trace, over shared memory, and prints the time that it measured.
record() {
    local ranks=$1
    shift
    rm -rf real_trace
    TMPDIR=$scratch PMIX_MCA_ptl_tcp_if_include=lo timeout 120 mpirun.openmpi --allow-run-as-root --oversubscribe \
        --bind-to none --mca plm_rsh_agent false --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        --mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1 -np "$ranks" \
        eztrace -t openmpi ./real "$@" >printed 2>&1 </dev/null || { cat printed >&2 && return 1; }
    grep -E '^[0-9.e-]+$' printed | sort -g | tail -1
}

metric() { "$rackcast" run replay trace=real_trace platform=ideal --json | jq ".metrics.$1"; }

at_most() { awk -v a="$1" -v b="$2" -v what="$3" 'BEGIN { print a " <= " b ": " what; exit !(a > 0 && a <= b + 0) }'; }

# With computation left out, the replay is the program as smpirun runs it.
"$rackcast" export simgrid buffer=host platform=ideal nodes=4 -o platform.xml
patterns=halo+even+uneven
record 4 $patterns 65536 3 0 >/dev/null
agree 0.1 "$(replay trace=real_trace platform=ideal cpu_scale=0 collectives=smpi)" \
    "$(simulate 4 $patterns 65536 3 0)" $patterns

# A token makes 4 hops, each after 10 ms of work.
measured=$(record 2 relay 1000000 2 0.01)
predicted=$(replay trace=real_trace/eztrace_log.otf2 platform=ideal)
at_most 0.04 "$predicted" "the work is in the prediction"
at_most "$measured" "$(metric recorded_time)" "the recorded time covers what the program measured"
at_most "$predicted" "$(jq -n "2 * $(metric recorded_cpu) + 4 * 21e-6")" "the time in MPI's calls is left out"
agree 1e-6 "$(replay trace=real_trace platform=ideal cpu_scale=0)" 84e-6 "4 times 1 us and 1 MB at 50 GB/s"

cp -r real_trace cut
truncate --size=-20 cut/eztrace_log/0.evt
refused cut "0.evt is an OTF2 file that is cut short"
printf 'no header' | dd of=real_trace/eztrace_log/0.evt conv=notrunc status=none
refused real_trace "0.evt is part of an OTF2 archive, but is damaged"
refused real_trace/eztrace_log.def "name the archive's .otf2 file"
rm real_trace/eztrace_log.otf2
refused real_trace "without its .otf2 file"
