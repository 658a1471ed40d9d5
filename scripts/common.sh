# shellcheck shell=bash
# Sourced by the other scripts: the packages of Debian 12 and 13, and the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# shellcheck disable=SC1091
system=$(source /etc/os-release 2>/dev/null && echo "${ID:-linux} ${VERSION_ID:-${VERSION_CODENAME:-}}") || system=$(uname)
boost="libboost-dev"
[[ $system != "debian 12" ]] || boost=libboost1.81-dev

build_packages=(g++ cmake ninja-build pkgconf
    "$boost" libibverbs-dev librdmacm-dev libisal-dev liblttng-ust-dev
    libbabeltrace2-dev libcli11-dev libfmt-dev liblttng-ctl-dev nlohmann-json3-dev
    libarchive-dev libpcap-dev zlib1g-dev libibmad-dev libibnetdisc-dev libibumad-dev)
demo_packages=("${build_packages[@]}" babeltrace2 lttng-tools rdmacm-utils)
test_packages=("${demo_packages[@]}" ccache libgtest-dev libgmock-dev binutils iproute2 util-linux
    ibverbs-utils perftest qperf fio libfabric-bin python3-pyverbs libbenchmark-dev ucx-utils
    ibsim-utils ibverbs-providers infiniband-diags opensm valgrind xz-utils zstd)
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-22 clang-tools-22 git shellcheck)
# shellcheck disable=SC2034
packaging_packages=("${test_packages[@]}" clang-19 dpkg-dev file git groff-base)
# shellcheck disable=SC2034
fuzz_packages=("${build_packages[@]}" clang-19 libclang-rt-19-dev)
# shellcheck disable=SC2034
interop_packages=("${lint_packages[@]}" nftables tcpdump tshark chromium chromium-driver curl)
# shellcheck disable=SC2034
bench_packages=("${demo_packages[@]}" iproute2 perftest time tshark util-linux)

# What a package is called upstream, and the oldest release that will do, where Debian's name hides it.
declare -A upstream=(
    [g++]="g++ 12" [cmake]="CMake 3.25" [ninja-build]=Ninja [pkgconf]=pkg-config [$boost]="Boost 1.81, headers"
    [libibverbs-dev]="rdma-core 44" [librdmacm-dev]=rdma-core [libibmad-dev]=rdma-core
    [libibnetdisc-dev]=rdma-core [libibumad-dev]=rdma-core [rdmacm-utils]="rdma-core's rping"
    [ibverbs-utils]="rdma-core's ibv_* programs" [libisal-dev]="Intel's ISA-L"
    [liblttng-ust-dev]="LTTng-UST 2.13" [liblttng-ctl-dev]="LTTng-tools 2.13" [libbabeltrace2-dev]="Babeltrace 2"
    [libcli11-dev]="CLI11 2" [libfmt-dev]="{fmt} 9" [nlohmann-json3-dev]="nlohmann/json 3" [zlib1g-dev]=zlib
    [libgtest-dev]=GoogleTest [libgmock-dev]=GoogleTest [libbenchmark-dev]="Google Benchmark")

say() { echo "${0##*/}: $*" >&2; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

list_needs() {
    local package
    say "the packages of $system are not known here, so none is installed. These are needed, by Debian's names:"
    for package; do printf '  %-20s %s\n' "$package" "${upstream[$package]:-}"; done | awk '!seen[$1]++' >&2
    say "going on with what is there"
}

install_missing() {
    local package installed missing=()
    if [[ $system != "debian 1"[23] ]] || ! command -v dpkg-query >/dev/null; then
        list_needs "$@"
        return
    fi
    installed=$(dpkg-query -Wf '${db:Status-Status} ${Package}\n' | awk '$1 == "installed" { printf "%s ", $2 }')
    for package; do
        [[ " ${missing[*]} $installed " == *" $package "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "there is no sudo; as root, run: apt-get install ${missing[*]}"
        exit 2
    fi
    if [[ " ${missing[*]} " == *" opensm "* && -e /sys/class/infiniband_mad/abi_version ]]; then
        say "the tests need opensm, whose package would start a subnet manager on your real fabric"
        say "run: systemctl mask opensm && apt-get install ${missing[*]}"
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
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

# run_tests LABEL [CTEST-ARGUMENT...]
run_tests() (
    # The limit that most users have. Each start of LTTng also closes every descriptor up to it.
    ulimit -Sn 1024
    ctest --test-dir "$build" --label-regex "$1" --parallel "$(nproc)" \
        --no-tests=error --output-on-failure --progress "${@:2}"
)
