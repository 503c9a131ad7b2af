# shellcheck shell=bash
# For the tests that trace patterns.c: a scratch folder to work in, and checks. The first argument is rackcast.
set -euo pipefail
rackcast=$(realpath "$1")
program=$PWD/tests/sim/frontends/traces/mpi/patterns.c
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
smpicc -O1 "$program" -o simulated

# replay name=value...: prints the predicted time.
replay() { "$rackcast" run replay "$@" --json | jq .time_s; }

# simulate RANKS WORDS...: traces the program on platform.xml into run.txt, and prints the time that it measured.
simulate() {
    local ranks=$1
    shift
    rm -rf run.txt run.txt_files
    smpirun -np "$ranks" -platform platform.xml -trace-ti -trace-file run.txt --cfg=smpi/wtime:0 \
        --log=root.thres:critical ./simulated "$@" | sort -g | tail -1
}

# agree PERCENT ACTUAL EXPECTED WHAT
agree() {
    awk -v limit="$1" -v actual="$2" -v expected="$3" -v what="$4" 'BEGIN {
        if (!(actual + 0 > 0 && expected + 0 > 0)) { print "no time: " what; exit 1 }
        error = 100 * (actual / expected - 1)
        printf "%+6.2f %%: %s\n", error, what
        exit error > limit || -error > limit
    }'
}

# refused PATH REASON: the replay is exit 2, with one line that gives the reason.
refused() {
    local status=0 said
    said=$("$rackcast" run replay trace="$1" 2>&1) || status=$?
    [[ $status == 2 && $said == "rackcast: "*"$2"* && $said != *$'\n'* ]] || {
        echo "$1 should be refused with '$2', but gave exit $status and: $said"
        return 1
    }
}
