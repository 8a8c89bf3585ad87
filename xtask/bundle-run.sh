#!/bin/sh
# Runs the bundled programs on this machine's first GPU.
#
#   run [test] [FILTER]       the demo, then the GPU and command-line tests
#   run sanitize [FILTER]     the GPU tests under memcheck, racecheck and synccheck
#   run bench [FILTER]        the criterion benchmarks
#
# A test's FILTER is part of its name, such as gpu_sm_80. JOBS tests run at once (4 by default).
set -u
here=$(cd "$(dirname "$0")" && pwd)
export WARPSMITH_BINARY="$here/warpsmith" WARPSMITH_DEVICE="${WARPSMITH_DEVICE:-0}"
mode=${1:-test}
filter=${2:-}
failures=""

attempt() {
    echo "== $*"
    "$@" || failures="$failures
  $*"
}

# Runs each selected test of a suite in a process of its own, under the command that follows if any.
# The driver compiles one kernel at a time in each process.
each_test() {
    suite=$1
    shift
    tests=$("$suite" --list "${filter:-gpu_}") || return 1
    echo "$tests" | sed -n 's/^\(\[.*\] \)\{0,1\}\(.*\): test$/\2/p' |
        xargs -r -d '\n' -n 1 -P "${JOBS:-4}" "$@" "$suite" --exact
}

# Without a GPU every test would be skipped, and the run would prove nothing.
"$WARPSMITH_BINARY" info || exit 1

case $mode in
test)
    attempt "$WARPSMITH_BINARY" demo
    for suite in "$here"/tests/*; do
        case $suite in
        */cli) attempt "$suite" "$filter" ;;
        *) attempt each_test "$suite" ;;
        esac
    done
    ;;
sanitize)
    for tool in memcheck racecheck synccheck; do
        for suite in "$here"/tests/*; do
            case $suite in
            # These start other processes, and provoke faults on purpose.
            */cli | */faults) ;;
            *) attempt each_test "$suite" compute-sanitizer --tool "$tool" --error-exitcode 1 ;;
            esac
        done
    done
    ;;
bench)
    for bench in "$here"/benches/*; do attempt "$bench" --bench "$filter"; done
    ;;
*)
    echo "usage: $0 [test|sanitize|bench] [FILTER]" >&2
    exit 2
    ;;
esac

[ -z "$failures" ] || { echo "Failed:$failures" >&2; exit 1; }
