#!/usr/bin/env bash
# Runs that cannot fit in 512 MiB end with a message and exit 2, whichever part of them is too large.
set -euo pipefail
rackcast=$1
# AddressSanitizer reserves terabytes of addresses, so it cannot run under such a limit.
[[ $(ldd "$rackcast") != *asan* ]] || exit 77
ulimit -v $((1 << 19))

refused() {
    local expected=$1 said status=0
    shift
    said=$("$rackcast" "$@" 2>&1) || status=$?
    [[ $status == 2 && $said == *"$expected"* ]] || {
        echo "$*: exit $status: $said"
        exit 1
    }
}

refused 'this cluster needs about' show nodes=1048576 gpus_per_node=2
refused 'this run needs about' run collective gpus=229376 detail=ranks
refused 'each pair of this all-to-all needs about' run collective op=alltoall gpus=1024 detail=messages
refused 'memory' run stencil gpus=65536 lattice=4096x4096x4096
refused 'memory' plan gpus=2097152
"$rackcast" run collective gpus=8192 >/dev/null
