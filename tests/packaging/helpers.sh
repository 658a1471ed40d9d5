# shellcheck shell=bash
# Sourced by the packaging tests, which ctest gives BUILD, VERSION, SOVERSION and CXX.
set -euo pipefail

sources=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect PATTERN COMMAND...: it succeeds, and a line of its output matches.
expect() {
    local output
    output=$("${@:2}") || fail "${*:2} exited with $?: $output"
    grep -qE -- "$1" <<<"$output" || fail "${*:2} did not print $1, but: $output"
}

# The prefix is moved afterwards, so nothing can depend on where it was.
install_into() {
    cmake --install "$BUILD" --prefix "$scratch/before the move" >/dev/null
    mv "$scratch/before the move" "$1"
}

without_the_trees() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --map-root-user --mount sh -ec \
        'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@"' - "$BUILD" "$sources" "$@"
}

# Each of these commands needs another of the installed parts.
expect_the_command_to_work() {
    local iwarp=$1
    expect 'rejected the request with "not today"' without_the_trees "$iwarp" demo --output demo
    expect 'libiwarp-trace' without_the_trees "$iwarp" trace --output maps -- cat /proc/self/maps
    without_the_trees "$iwarp" run -- "$iwarp" inventory create devices.dat
    expect iwarp0 cat devices.dat
    without_the_trees "$iwarp" rds stress --self --messages 10
}

copy_the_consumer() {
    cp -r "$sources/tests/packaging/consumer" .
    cp "$sources"/examples/{client,datagrams}.cpp consumer
}

# expect_a_traced_connection IWARP CLIENT. The command only records: the client brings its library.
expect_a_traced_connection() {
    local address
    rm -rf trace
    exec 3< <(exec "$BUILD/examples/server" 127.0.0.1:0)
    read -r _ _ address <&3
    expect '^HELLO$' "$1" trace --output trace -- "$2" "$address" hello
    expect "iwarp_cm:transition.*remote = \"$address.*to = \"OFFLOADED\"" babeltrace2 trace
    expect '"outcome": *"closed"' "$1" explain --json trace
}
