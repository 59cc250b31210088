# shellcheck shell=bash
# A cross build for aarch64 in build-arm/, and its tests under qemu. It needs Debian.

ARM_LIBRARIES=(
  libfmt-dev libhwy-dev libhwy1 libjpeg62-turbo libjpeg62-turbo-dev libpng-dev libpng16-16 zlib1g
  zlib1g-dev
)

# Unpacks Debian's libraries into a folder, so that the system gains no second architecture.
need_arm_libraries() {
  local root=$1
  [[ ! -f $root/ready ]] || return 0
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
    -oDir::State::Lists="$root/lists" -oDir::Cache="$root/cache" -oAPT::Sandbox::User="$(id -un)")
  mkdir -p "$root/lists/partial" "$root/cache"
  "${apt[@]}" update
  (cd "$root/cache" && "${apt[@]}" download "${ARM_LIBRARIES[@]}")
  local package
  for package in "$root"/cache/*.deb; do dpkg -x "$package" "$root"; done
  # Debian 12 links to zlib by an absolute path.
  ln -sfr "$(find "$root" -name libz.so.1)" "$root/usr/lib/aarch64-linux-gnu/libz.so"
  touch "$root/ready"
}

build_arm() {
  need_system g++-aarch64-linux-gnu qemu-user
  local root=$PWD/.venv/arm targets=(test-parts portability-parts)
  local libraries=$root/usr/lib/aarch64-linux-gnu
  need_arm_libraries "$root"
  cat >"$root/cross.ini" <<END
[binaries]
c = ['ccache', 'aarch64-linux-gnu-gcc']
cpp = ['ccache', 'aarch64-linux-gnu-g++']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkg-config = 'pkg-config'

[properties]
sys_root = '$root'
pkg_config_libdir = ['$libraries/pkgconfig', '/usr/share/pkgconfig']

[built-in options]
cpp_args = ['-isystem$root/usr/include', '-isystem$root/usr/include/aarch64-linux-gnu', '-Wno-psabi']
cpp_link_args = ['-Wl,-rpath-link,$libraries']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
  compile build-arm --cross-file "$root/cross.ini" -D{cuda,vulkan,python,webp,gif,tiff,avif}=disabled
  cat >build-arm/run <<END
#!/bin/sh
# Takes qemu's options, and then a program of this folder.
cd '$PWD/build-arm' && exec qemu-aarch64 -L /usr/aarch64-linux-gnu \\
  -E LD_LIBRARY_PATH='$libraries:$root/lib/aarch64-linux-gnu' "\$@"
END
  chmod +x build-arm/run
}
