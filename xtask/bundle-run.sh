#!/bin/sh
# Runs the bundled programs on this machine's first GPU.
#
#   run [test] [FILTER]       the demo, then the GPU and command-line tests
#   run sanitize [FILTER]     the GPU tests under memcheck, racecheck and synccheck
#   run bench [FILTER]        the criterion benchmarks
#
# A test's FILTER is part of its name, such as gpu_sm_80.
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

# Without a GPU every test would be skipped, and the run would prove nothing.
"$WARPSMITH_BINARY" info || exit 1

case $mode in
test)
    attempt "$WARPSMITH_BINARY" demo
    for suite in "$here"/tests/*; do
        case $suite in
        */cli) attempt "$suite" "$filter" ;;
        *) attempt "$suite" "${filter:-gpu_}" ;;
        esac
    done
    ;;
sanitize)
    for tool in memcheck racecheck synccheck; do
        # racecheck loses track of launches that several threads make at once, and then hangs.
        set -- "${filter:-gpu_}"
        [ "$tool" != racecheck ] || set -- "$@" --test-threads 1 --skip threads_share_streams
        for suite in "$here"/tests/*; do
            case $suite in
            # These start other processes, and provoke faults on purpose.
            */cli | */faults) ;;
            *) attempt compute-sanitizer --tool "$tool" --error-exitcode 1 \
                --target-processes application-only "$suite" "$@" ;;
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
