# shellcheck shell=bash
# What ./dev needs on a machine, and how it gets it.

SYSTEM_PACKAGES=(
  ccache doctest-dev g++ glslang-tools libcli11-dev libfmt-dev libhwy-dev libjpeg-dev libpng-dev
  libvulkan-dev nlohmann-json3-dev pkg-config python3 python3-dev python3-venv zlib1g-dev
)
FORMAT_PACKAGES=(libavif-dev libgif-dev libtiff-dev libwebp-dev)
# A Vulkan driver that runs on the CPU, the layer that checks each call, and a disassembler.
VULKAN_TOOLS=(mesa-vulkan-drivers spirv-tools vulkan-validationlayers)
# For the tests of the ABI and of the installed package.
PACKAGING_TOOLS=(abigail-tools clang cmake git)
SANITIZER_TOOLS=(clang-19 libclang-rt-19-dev)

export PATH="$PWD/.venv/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"

# Meson uses ccache where it finds it. These let that keep precompiled headers, serve any checkout,
# and spare a first compilation the preprocessor.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1

die() {
  echo "./dev: $*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

install_with_apt() {
  local package missing=() sudo=()
  for package in "${SYSTEM_PACKAGES[@]}"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo || die "as root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq || echo "Some package lists could not be updated." >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

name_what_is_missing() {
  local compiler=${CXX:-c++} entry missing=()
  have python3 || missing+=("Python 3.10 or newer")
  have pkg-config || missing+=(pkg-config)
  have "$compiler" || missing+=("a C++20 compiler, such as GCC 12")
  for entry in hwy/highway.h:Highway jconfig.h:libjpeg-turbo png.h:libpng zlib.h:zlib \
    fmt/core.h:fmt CLI/CLI.hpp:CLI11 nlohmann/json.hpp:nlohmann-json doctest/doctest.h:doctest; do
    # shellcheck disable=SC2086 # the flags are several words
    echo "#include <${entry%:*}>" | "$compiler" ${CPPFLAGS:-} ${CXXFLAGS:-} -std=c++20 -xc++ -E - \
      >/dev/null 2>&1 || missing+=("${entry#*:}, with its headers")
  done
  ((${#missing[@]} == 0)) || die "install these, and run this again:$(printf '\n  %s' "${missing[@]}")"
}

# Installs SYSTEM_PACKAGES and its arguments. Without apt, the tests that lack one of those skip.
need_system() {
  local SYSTEM_PACKAGES=("${SYSTEM_PACKAGES[@]}" "${FORMAT_PACKAGES[@]}" "$@")
  if have apt-get && have dpkg-query; then install_with_apt; else name_what_is_missing; fi
}

# Python compiles the few modules that are used as they are first imported, and keeps them.
unset PYTHONDONTWRITEBYTECODE
pip_install() { python -m pip install --quiet --disable-pip-version-check --no-compile "$@"; }

# Installs the named files of requirements/ into .venv, unless they are there already.
need_python() {
  if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
    rm -rf .venv
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
      die "Python 3.10 or newer is needed; python3 is $(python3 --version)"
    python3 -m venv .venv
    hash -r
  fi
  local name
  for name in "$@"; do
    cmp -s "requirements/$name.txt" ".venv/installed-$name.txt" && continue
    echo "Installing requirements/$name.txt"
    pip_install -r "requirements/$name.txt"
    cp "requirements/$name.txt" ".venv/installed-$name.txt"
  done
}

has_gpu() { have nvidia-smi && nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }

# The wheel takes these from conda-forge: Debian 12 has libjpeg-turbo 2.1, and a libtiff that needs
# JBIG-KIT, which is under the GPL.
use_wheel_libraries() {
  local folder=$PWD/.venv/wheel-libraries
  if [[ ! -f $folder/lib/libtiff.so ]]; then
    have micromamba || die "the wheel needs micromamba, to fetch libraries from conda-forge"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge 'libjpeg-turbo>=3' \
      libtiff zlib zstd liblzma-devel >/dev/null
  fi
  export PKG_CONFIG_PATH=$folder/lib/pkgconfig OPDOCK_WHEEL_LIBRARIES=$folder
}

# PyPI's ONNX Runtime has no headers, so they come from conda-forge. Sets ONNXRUNTIME_OPTION.
need_onnxruntime() {
  local folder=$PWD/.venv/onnxruntime
  local include=$folder/include/onnxruntime/core/session
  if [[ ! -d $include ]] && have micromamba; then
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge --no-deps \
      'onnxruntime-cpp=1.24.2=*cpu' >/dev/null || echo "ONNX Runtime's headers could not be fetched." >&2
  fi
  [[ -d $include ]] || include=
  # shellcheck disable=SC2034 # ./dev reads it
  ONNXRUNTIME_OPTION=-Donnxruntime_include=$include
}
