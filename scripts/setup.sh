#!/usr/bin/env bash
# Installs whichever system packages are missing, then .venv with pinned dependencies.
# Does nothing, quickly, when all is in place. PYTHON names the interpreter for a new .venv.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each is a command or a path, and the Debian or Ubuntu package that has it.
readonly TOOLS=(
    abidiff:abigail-tools
    bwrap:bubblewrap ccache:ccache clang-format:clang-format dpkg-shlibdeps:dpkg-dev file:file
    g++:g++ git:git rpmbuild:rpm xz:xz-utils bzip2:bzip2 zstd:zstd /usr/share/rocm/cmake:rocm-cmake
    apt-ftparchive:apt-utils createrepo_c:createrepo-c gpg:gpg gpg-agent:gpg-agent
)
readonly STAMP=.venv/.installed

say() { echo "setup: $*" >&2; }
fail() { say "$*"; exit 1; }
have() { [[ $1 == /* && -e $1 ]] || command -v "$1" >/dev/null; }

find_python() {
    local candidates=(python3 python3.14 python3.13 python3.12 python3.11) python
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for python in "${candidates[@]}"; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "Python 3.11 or newer is needed. Install one, and name it if need be: make setup PYTHON=python3.11"
}

have_hip() {
    local home
    for home in "${ROCM_PATH:-}" "${HIP_PATH:-}" /opt/rocm /opt/rocm/core-* /opt/rocm-*; do
        [[ -n $home && -f $home/include/hip/hip_version.h ]] && return
    done
    have hipcc && [[ -f /usr/include/hip/hip_version.h ]]
}

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
    if ! have apt-get; then
        fail "install your system's equivalents of these Debian packages, then try again: $*" \
            $'\n'"On Fedora: dnf install bubblewrap ccache dpkg-dev file gcc-c++ git hipcc rocm-hip-devel" \
            "rpm-build xz zstd apt-utils createrepo_c gnupg2 libabigail"
    fi
    if ((EUID != 0)) && ! have sudo; then
        fail "there is no sudo. As root, run: apt-get install --no-install-recommends $*"
    fi
    say "installing $*"
    apt_get update || say "some package lists could not be updated; trying with the rest"
    local package available=() unavailable=()
    for package; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
            available+=("$package")
        else
            unavailable+=("$package")
        fi
    done
    ((${#available[@]} == 0)) || apt_get install --yes --no-install-recommends "${available[@]}"
    if [[ " ${unavailable[*]} " == *" hipcc "* ]]; then
        say "Debian 12 and Ubuntu 24.04 (in universe) have hipcc. On an older release, install AMD's ROCm."
    fi
    ((${#unavailable[@]} == 0)) || fail "apt has no package named: ${unavailable[*]}"
}

missing=()
# EXTRA_TOOLS adds to them, in the same form.
for tool in "${TOOLS[@]}" ${EXTRA_TOOLS:-}; do
    have "${tool%%:*}" || missing+=("${tool#*:}")
done
have_hip || missing+=(hipcc libamdhip64-dev)

python=
if [[ ! -x .venv/bin/python || ! -x .venv/bin/pip ]]; then
    python=$(find_python)
    # Debian and Ubuntu ship ensurepip apart, in a package for each Python version.
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        missing+=("$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')")
    fi
fi

((${#missing[@]} == 0)) || install_packages "${missing[@]}"

if [[ -n $python ]]; then
    say "creating .venv"
    "$python" -m venv --clear .venv
fi

wanted=$(cat requirements.txt pyproject.toml hipship/version.py | sha256sum)
if [[ ! -f $STAMP || $(<"$STAMP") != "$wanted" ]]; then
    say "installing Python packages"
    pip=(.venv/bin/python -m pip install --quiet --disable-pip-version-check)
    "${pip[@]}" --requirement requirements.txt
    "${pip[@]}" --no-deps --no-build-isolation --editable .
    echo "$wanted" >"$STAMP"
elif ((${#missing[@]} == 0)); then
    exit 0
fi

# What doctor finds, such as a container that forbids sandboxes, still leaves much of hipship usable.
.venv/bin/hipship doctor || say "finished, but see above; .venv/bin/hipship doctor checks again"
