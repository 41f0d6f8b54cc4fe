#!/bin/sh
# Runs the comparisons with outside tools, after installing Debian's builds of those that are missing.
# Arguments go to each test binary, so a name runs only the tests that contain it.
set -eu
cd "$(dirname "$0")/.."

# Each tool or file, with the package that holds it.
tools='
/usr/riscv64-linux-gnu/lib/libc.so.6:libc6-riscv64-cross
cc:gcc
make:make
qemu-system-riscv32:qemu-system-misc
qemu-system-riscv64:qemu-system-misc
riscv64-linux-gnu-as:binutils-riscv64-linux-gnu
riscv64-unknown-elf-gcc:gcc-riscv64-unknown-elf
riscv64-unknown-elf-objdump:binutils-riscv64-unknown-elf
'

# The test targets that have `required-features = ["oracles"]`.
targets='binutils objdump workloads'

missing_packages() {
    for entry in $tools; do
        [ -f "${entry%%:*}" ] || command -v "${entry%%:*}" >/dev/null || echo "${entry#*:}"
    done
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if [ -n "$(missing_packages)" ] && command -v apt-get >/dev/null; then
    as_root apt-get update -qq
    missing_packages | as_root env DEBIAN_FRONTEND=noninteractive \
        xargs apt-get install -y -qq --no-install-recommends
fi
if [ -n "$(missing_packages)" ]; then
    printf 'error: the tools of these Debian packages are missing:\n%s\n' "$(missing_packages)" >&2
    exit 2
fi

for target in $targets; do
    cargo test --workspace --features nml-tests/oracles --test "$target" -- --nocapture "$@"
done
