# shellcheck shell=bash
# Sourced by the other scripts: the Debian 12 packages, and the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

build_packages=(g++ cmake ninja-build pkgconf
    libboost1.81-dev libibverbs-dev librdmacm-dev libisal-dev liblttng-ust-dev
    libbabeltrace2-dev libcli11-dev libfmt-dev liblttng-ctl-dev nlohmann-json3-dev
    libpcap-dev zlib1g-dev)
demo_packages=("${build_packages[@]}" babeltrace2 lttng-tools rdmacm-utils)
test_packages=("${demo_packages[@]}" libgtest-dev libgmock-dev binutils iproute2 util-linux
    ibverbs-utils perftest qperf fio libfabric-bin python3-pyverbs libbenchmark-dev ucx-utils)
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-19 git shellcheck)
# shellcheck disable=SC2034
interop_packages=("${lint_packages[@]}" nftables tcpdump tshark chromium chromium-driver curl)
# shellcheck disable=SC2034
bench_packages=("${demo_packages[@]}" iproute2 perftest time tshark util-linux)

say() { echo "${0##*/}: $*" >&2; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$1" 2>/dev/null | sort -u) == installed ]]
}

install_missing() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian; assuming that you have the likes of: $*"
        return
    fi
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "there is no sudo; as root, run: apt-get install ${missing[*]}"
        exit 2
    fi
    say "installing ${missing[*]}"
    if [[ " ${missing[*]} " == *" lttng-tools "* ]]; then
        say "lttng-tools may start a system-wide lttng-sessiond, which iwarp neither needs nor minds"
    fi
    as_root apt-get -qq update >&2 || say "apt-get update failed; using the lists at hand"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >/dev/null
}

# Arguments go to CMake. A build directory that exists keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" --log-level=WARNING "$@" >&2
}

# One job per core: Ninja's default of two more only adds to the memory needed.
compile() {
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1" >&2
}
