# shellcheck shell=bash
# Runs cargo for a Tizen CPU. Source it from the repository's root.
source scripts/lib/dotnet.sh

# zig links against any glibc version that it is asked for, with no sysroot.
cross_linkers=(ziglang==0.14.1 cargo-zigbuild==0.24.1)
cross_glibc=2.24
cross_tools=$PWD/.tools
cross_output=$PWD/target/cross

cross_fail() {
    printf 'error: %s\n' "$1" >&2
    printf '  %s\n' "${@:2}" >&2
    exit 1
}

# Prints the Rust target of a CPU, which is named as .NET names it.
cross_target() {
    case $1 in
        arm) echo armv7-unknown-linux-gnueabi ;;
        arm64) echo aarch64-unknown-linux-gnu ;;
        x86) echo i686-unknown-linux-gnu ;;
        x64) echo x86_64-unknown-linux-gnu ;;
        *) cross_fail "unknown CPU '$1'" "choose from arm, arm64, x86 and x64" ;;
    esac
}

cross_install_linkers() {
    local folder=$cross_tools/zig
    if [[ $(cat "$folder/versions" 2>/dev/null) != "${cross_linkers[*]}" ]]; then
        echo "Installing ${cross_linkers[*]} into .tools/zig" >&2
        rm -rf "$folder"
        PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
            --no-compile --target "$folder" "${cross_linkers[@]}" >&2 ||
            cross_fail "cannot install the cross linker" "it needs Python 3 with pip (Debian: python3-pip)"
        echo "${cross_linkers[*]}" >"$folder/versions"
    fi
    export PATH=$folder/bin:$folder/ziglang:$PATH
    export CARGO_ZIGBUILD_ZIG_PATH=$folder/ziglang/zig
    export CARGO_ZIGBUILD_CACHE_DIR=$folder/cache ZIG_GLOBAL_CACHE_DIR=$folder/cache
}

# Succeeds if the target's standard library is installed, or rustup can install it.
cross_has_prebuilt_std() {
    [[ -d $(rustc --print target-libdir --target "$1") ]] ||
        timeout 300 rustup target add "$1" >/dev/null 2>&1
}

# Points cargo at the standard library's source, installing it if need be.
cross_find_std_source() {
    [[ -d $(rustc --print sysroot)/lib/rustlib/src/rust/library ]] && return
    local version folder conda
    version=$(rustc --version | cut -d' ' -f2)
    folder=$cross_tools/rust-src-$version
    if [[ ! -d $folder/lib ]]; then
        conda=$(conda_program) || true
        echo "Installing rust-src $version into .tools" >&2
        "${conda:-false}" create --quiet --yes --no-deps --prefix "$folder" \
            --override-channels --channel conda-forge "rust-src=$version" >&2 ||
            cross_fail "found no Rust standard library for $1" \
                "run 'rustup target add $1', or install micromamba"
    fi
    # Cargo has no other way to take the source from outside its own toolchain.
    export __CARGO_TESTS_ONLY_SRC_ROOT=$folder/lib/rustlib/src/rust/library
}

# cross_cargo CPU zigbuild|test [ARGS]. Everything shares one profile and one folder, so that the
# tests reuse what the library's build compiled.
cross_cargo() (
    local target options=()
    target=$(cross_target "$1") || exit
    cross_install_linkers
    if ! cross_has_prebuilt_std "$target"; then
        cross_find_std_source "$target"
        options+=(-Z build-std)
    fi
    # build-std needs the first, and cargo-zigbuild sets the others for the host's own CPU. They are
    # set for every CPU, since any difference would compile all the macros again.
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_TARGET_APPLIES_TO_HOST=true CARGO_TARGET_APPLIES_TO_HOST=false
    # Tizen is softfp: floats travel in integer registers, but the FPU does the arithmetic.
    export CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABI_RUSTFLAGS="-C target-feature=-soft-float,+vfp3"
    cargo-zigbuild "$2" --release --target "$target.$cross_glibc" --target-dir "$cross_output" \
        "${options[@]}" "${@:3}"
)
