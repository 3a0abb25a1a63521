#!/usr/bin/env bash
# Installs clang and HIP into a folder, laid out as ROCm is. Needs no root and no particular distribution.
# Does nothing, quickly, when the folder already holds these versions.
set -euo pipefail

readonly SCRIPT=$(realpath "$0")
readonly FILES=${SCRIPT%/*}/toolchain
source "$FILES/versions.sh"

say() { echo "install-toolchain: $*" >&2; }
fail() { say "$*"; exit 1; }

from_conda() {
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@" ||
        fail "micromamba could not install ${*:2}"
}

# conda-forge has no HIP headers. A Debian mirror drops a version once no suite has it, and the archive keeps it.
download_headers() {
    local places=(
        "${DEBIAN_MIRROR:-https://deb.debian.org/debian}/pool/main/r/rocm-hipamd/$HEADERS"
        "${DEBIAN_SNAPSHOT:-https://snapshot.debian.org}/file/$HEADERS_SHA1"
    ) place
    for place in "${places[@]}"; do
        if curl --fail --silent --show-error --location --retry 2 --output "$work/headers.deb" "$place"; then
            [[ $(sha256sum <"$work/headers.deb") == "$HEADERS_SHA256 "* ]] && return
            say "$place has the wrong SHA-256"
        fi
    done
    fail "could not download $HEADERS. Set DEBIAN_MIRROR to a mirror that has it."
}

install_compiler() {
    local bin=$folder/llvm/bin name
    from_conda "$folder/llvm" "${COMPILER[@]}"
    for name in clang-offload-bundler clang-offload-packager clang-linker-wrapper amdgpu-arch; do
        cp "$work/parts/bin/$name" "$bin"
    done
    for name in clang clang++; do
        ln -s "clang-${LLVM%%.*}" "$bin/$name"
        ln -s "../llvm/bin/$name" "$folder/bin/$name"
        cp "$FILES/clang.cfg" "$bin/$name.cfg"
    done
    cp -R "$work/parts/lib/amdgcn" "$folder"
}

# The runtime needs a newer libstdc++ than many systems have, and a program loads the system's first.
# So the runtime gets its own under another name, in a folder that only it searches.
install_runtime() {
    local from=$work/runtime/lib private=$folder/lib/hip-runtime library
    local patchelf=$work/runtime/bin/patchelf runtime=libamdhip64.so.${HIP%%.*}
    mkdir "$private"
    cp "$from/$runtime" "$folder/lib"
    ln -s "$runtime" "$folder/lib/libamdhip64.so"
    env -u LD_LIBRARY_PATH ldd "$from/$runtime" | while read -r library _; do
        [[ ! -f $from/$library ]] || cp "$from/$library" "$private"
    done
    mv "$private/libstdc++.so.6" "$private/libstdc++-hip.so.6"
    "$patchelf" --set-soname libstdc++-hip.so.6 "$private/libstdc++-hip.so.6"
    "$patchelf" --replace-needed libstdc++.so.6 libstdc++-hip.so.6 "$folder/lib/$runtime" "$private"/*
    "$patchelf" --set-rpath '$ORIGIN/hip-runtime' "$folder/lib/$runtime"
}

install_headers() {
    local bsdtar=$work/runtime/bin/bsdtar
    "$bsdtar" -xOf "$work/headers.deb" data.tar.xz | "$bsdtar" -xf - --no-same-owner -C "$work"
    cp -R "$work/usr/include/hip" "$folder/include"
    cp -R "$work/usr/share/hip" "$folder/share"
    cp -R "$FILES/cmake" "$folder/lib"
}

try_it() {
    printf '%s\n' '#include <hip/hip_runtime.h>' '__global__ void probe(float* x) { *x = sinf(*x); }' \
        'int main() { return hipGetErrorName(hipSuccess) == nullptr; }' >"$work/probe.hip"
    "$folder/bin/clang++" --offload-arch=gfx942 "$work/probe.hip" -o "$work/probe" ||
        fail "the compiler cannot build a HIP program. It needs the system's C++ library: install g++."
}

[[ $# == 1 && $1 && $1 != -* ]] || fail "usage: $0 FOLDER"
[[ $(uname -sm) == "Linux x86_64" ]] || fail "these packages are for Linux on x86_64, and this is $(uname -sm)"
folder=$(realpath -m "$1")
stamp=$folder/.hipship-toolchain
work=$folder/.work
wanted=$(cat "$SCRIPT" "$FILES"/*.* "$FILES"/cmake/*/* | sha256sum)

if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    for tool in micromamba curl; do
        command -v $tool >/dev/null || fail "$tool is not on PATH. Install it, then try again."
    done
    mkdir -p "$folder" && [[ -w $folder ]] || fail "$folder is not a folder that you can write in"
    [[ -f $stamp || -z $(ls -A "$folder") ]] || fail "$folder holds other files. Name a new or an empty folder."
    # An empty stamp marks the folder as this script's, so that a run which was cut short can be repeated.
    : >"$stamp"
    rm -rf "$work" && mkdir "$work"
    trap 'rm -rf "$work"' EXIT
    say "installing clang $LLVM and HIP $HIP"
    download_headers
    from_conda "$work/runtime" "${RUNTIME[@]}"
    from_conda "$work/parts" --no-deps "${PARTS[@]}"
    rm -rf "$folder"/{amdgcn,bin,include,lib,llvm,share}
    mkdir "$folder"/{bin,include,lib,share}
    install_compiler
    install_runtime
    install_headers
    try_it
    echo "$wanted" >"$stamp"
fi
say "the compiler is $folder/bin/clang++"
