# shellcheck shell=bash
# Sourced by the other scripts: the Debian 12 packages, and the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

build_packages=(g++ cmake ninja-build pkgconf
    libboost1.81-dev libibverbs-dev librdmacm-dev libisal-dev liblttng-ust-dev
    libbabeltrace2-dev libcli11-dev libfmt-dev liblttng-ctl-dev nlohmann-json3-dev
    libpcap-dev zlib1g-dev libibmad-dev libibnetdisc-dev libibumad-dev)
demo_packages=("${build_packages[@]}" babeltrace2 lttng-tools rdmacm-utils)
test_packages=("${demo_packages[@]}" ccache libgtest-dev libgmock-dev binutils iproute2 util-linux
    ibverbs-utils perftest qperf fio libfabric-bin python3-pyverbs libbenchmark-dev ucx-utils
    ibsim-utils infiniband-diags opensm valgrind)
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-22 clang-tools-22 git shellcheck)
# shellcheck disable=SC2034
packaging_packages=("${test_packages[@]}" dpkg-dev file git groff-base)
# shellcheck disable=SC2034
fuzz_packages=("${build_packages[@]}" clang-19 libclang-rt-19-dev)
# shellcheck disable=SC2034
interop_packages=("${lint_packages[@]}" nftables tcpdump tshark chromium chromium-driver curl)
# shellcheck disable=SC2034
bench_packages=("${demo_packages[@]}" iproute2 perftest time tshark util-linux)

say() { echo "${0##*/}: $*" >&2; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    local package installed missing=()
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian; assuming that you have the likes of: $*"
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
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1" >&2
}

# run_tests LABEL [CTEST-ARGUMENT...]
run_tests() (
    # The limit that most users have. Each start of LTTng also closes every descriptor up to it.
    ulimit -Sn 1024
    ctest --test-dir "$build" --label-regex "$1" --parallel "$(nproc)" \
        --no-tests=error --output-on-failure --progress "${@:2}"
)
