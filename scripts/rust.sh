# shellcheck shell=bash
# What ./dev needs for the Rust crate and its examples, and how it gets it. Needs scripts/setup.sh.

RUST_PACKAGES=(bindings/rust examples/rust_host examples/rust_plugin)

# Where crates.io is out of reach, crates come from this Debian suite: the first that has ndarray.
RUST_DEBIAN_SUITE=forky
RUST_DEBIAN_CRATES=(librust-ndarray-dev)

# Newer than the crate needs: an older cargo cannot read the manifests of some of those crates.
RUST_OLDEST=1.85

has_rust_tools() {
  local version
  version=$(rustc --version 2>/dev/null) || return 1
  printf '%s\n' "$RUST_OLDEST" "$(cut -d' ' -f2 <<<"$version")" | sort --check=quiet -V &&
    cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null
}

need_rust_tools() {
  # shellcheck disable=SC2034 # install_with_apt reads it
  local SYSTEM_PACKAGES=()
  if have apt-get && have dpkg-query; then
    # A toolchain from rustup would hide the system's.
    if ! has_rust_tools && ! have rustup; then
      if grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
        # Debian 12's default Rust is 1.63; these are the newer ones that it builds browsers with.
        SYSTEM_PACKAGES+=(cargo-web rustc-web rust-web-clippy rustfmt-web)
      else
        SYSTEM_PACKAGES+=(cargo rustc rust-clippy rustfmt)
      fi
    fi
    ((${#SYSTEM_PACKAGES[@]} == 0)) || install_with_apt
  fi
  has_rust_tools ||
    die "install Rust $RUST_OLDEST or newer, with cargo, clippy and rustfmt, and run this again"
}

# Unpacks Debian's crates into the new folder $1. apt works in a temporary folder, so the system's
# sources, lists and packages stay as they are.
fetch_debian_crates() (
  local folder=$1 keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror='' work
  if have apt-get && [[ -f $keyring ]]; then
    # shellcheck disable=SC2016 # apt expands the field
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  fi
  [[ -n $mirror ]] ||
    die "cargo cannot reach its registry, and apt knows no Debian mirror (after apt-get update)"

  echo "Fetching ${RUST_DEBIAN_CRATES[*]} from Debian $RUST_DEBIAN_SUITE"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  mkdir -p lists/partial cache/archives/partial empty
  touch status
  echo "deb [signed-by=$keyring] $mirror $RUST_DEBIAN_SUITE main" >sources.list
  echo '#clear APT::Update::Post-Invoke-Success; #clear APT::Update::Post-Invoke;' >apt.conf
  local apt=(apt-get -q -c "$work/apt.conf" -o Acquire::Languages=none -o Acquire::Retries=3
    -o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$work/cache"
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/empty"
    -o Dir::State="$work" -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status")
  "${apt[@]}" -q update --error-on=any || die "Debian $RUST_DEBIAN_SUITE cannot be reached"

  local crates package
  mapfile -t crates < <("${apt[@]}" install --simulate --no-install-recommends \
    "${RUST_DEBIAN_CRATES[@]}" | awk '$1 == "Inst" && $2 ~ /^librust-/ { print $2 }')
  { ((${#crates[@]})) && "${apt[@]}" -q download "${crates[@]}"; } ||
    die "the crates of Debian $RUST_DEBIAN_SUITE cannot be fetched"
  for package in ./*.deb; do dpkg-deb --extract "$package" root || exit; done
  rm -rf "$folder.new"
  mv root/usr/share/cargo/registry "$folder.new" && mv "$folder.new" "$folder"
)

need_crates() {
  local home=$PWD/.venv/cargo
  if [[ ! -d $home/debian ]]; then
    local fetch=(cargo fetch --quiet --manifest-path bindings/rust/Cargo.toml)
    if CARGO_NET_RETRY=0 CARGO_HTTP_TIMEOUT=10 "${fetch[@]}" 2>/dev/null; then return; fi
    # Crates that an earlier run fetched do as well.
    if "${fetch[@]}" --offline 2>/dev/null; then return; fi
    mkdir -p "$home"
    printf '%s\n' '[source.crates-io]' 'replace-with = "debian"' '[source.debian]' \
      'directory = "cargo/debian"' >"$home/config.toml"
    fetch_debian_crates "$home/debian" || exit
    # These may name versions that Debian does not have.
    rm -f "${RUST_PACKAGES[@]/%//Cargo.lock}"
  fi
  export CARGO_HOME=$home
}

# Makes cargo ready to build against the tool in build/, which must have been built.
need_rust() {
  need_rust_tools
  need_crates
  export CARGO_TARGET_DIR=$PWD/build/rust OPDOCK=$PWD/build/tools/cli/opdock OPDOCK_TEST_RUST=1
}

# The crate has its raw bindings in a file, so that its users need neither bindgen nor libclang.
write_rust_bindings() {
  need_system bindgen
  need_rust_tools
  local file=bindings/rust/src/generated.rs items='(od_|OD_|k?DL).*' header
  header=$(mktemp --suffix=.h)
  printf '#include <opdock/%s>\n' opdock.h plugin.h >"$header"
  {
    echo "// Written by ./dev rust-bindings, from the C headers."
    # Debian 12's bindgen drops unnamed enums, without a word, under a libclang newer than 15.
    if [[ -d /usr/lib/llvm-14/lib ]]; then local -x LIBCLANG_PATH=/usr/lib/llvm-14/lib; fi
    bindgen --allowlist-{type,var,function}="$items" --size_t-is-usize --with-derive-default \
      --no-{doc-comments,layout-tests,prepend-enum-name,rustfmt-bindings} --disable-header-comment \
      "$header" -- -Iabi -Ibuild/abi/include
  } >"$file"
  rm "$header"
  rustfmt --edition 2021 "$file"
}

lint_rust() {
  need_rust
  local package features check=(--check)
  if [[ ${1:-} == --fix ]]; then check=(); fi
  for package in "${RUST_PACKAGES[@]}"; do
    cargo fmt --manifest-path "$package/Cargo.toml" "${check[@]}" || return
    cargo clippy --quiet --manifest-path "$package/Cargo.toml" --all-targets -- -D warnings || return
  done
  for features in '' host; do
    cargo clippy --quiet --manifest-path bindings/rust/Cargo.toml --all-targets \
      --no-default-features --features "$features" -- -D warnings || return
  done
  RUSTDOCFLAGS='-D warnings' cargo doc --quiet --no-deps --manifest-path bindings/rust/Cargo.toml
}
