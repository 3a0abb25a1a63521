# What install-toolchain.sh installs.
LLVM=21.1.8
HIP=6.4.3

# From conda-forge. Its `clangxx` would bring a C and a C++ library that no distribution has.
COMPILER=("clang-21=$LLVM" "compiler-rt21=$LLVM" "lld=$LLVM" "llvm-openmp=$LLVM" "llvm-tools=$LLVM")
# A few files of each are used.
PARTS=("clang-tools=$LLVM" "rocm-device-libs=$HIP")
RUNTIME=(hip-runtime-amd=6.3.3 libarchive=3.8.9 patchelf=0.17.2)

# From Debian. Its snapshot archive names files by SHA-1, and the download is checked by SHA-256.
HEADERS=libamdhip64-dev_$HIP-5_amd64.deb
HEADERS_SHA1=179144e35ea3f5e34014ac8f890e49b6bb2c208c
HEADERS_SHA256=f2a3a542d41883f87a45e2d0554c1c84ccf350c836b9e8b35473dadbc34ced5e
