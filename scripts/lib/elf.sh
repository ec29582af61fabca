# shellcheck shell=bash
# Checks of what the linker made. Each ends the script, and names the fault.

# check_exports FILE NAMES
check_exports() {
  local exports
  # A program holds its own copy of glibc variables such as environ.
  exports=$(nm --dynamic --defined-only --format=just-symbols "$1" | sed /@GLIBC_/d | sort | xargs)
  [[ $exports == "$2" ]] || die "$1 exports '$exports', not '$2'"
}

# A search path of its own would mix the host's OpenSSL with another.
check_no_search_path() {
  [[ $(LC_ALL=C readelf --dynamic "$1") != *PATH\)* ]] || die "$1 has an RPATH or RUNPATH"
}

check_plugin() {
  check_exports "$1" 'ncclEnvPlugin_v1 ncclEnvPlugin_v2 ncclProfiler_v5 ncclProfiler_v6 ncclProfiler_v7'
  check_no_search_path "$1"
}

# check_needs_only_glibc FILE VERSION
check_needs_only_glibc() {
  local library newest
  while read -r library; do
    [[ $library =~ ^(lib(c|dl|m|pthread|rt)|ld-linux[-a-z0-9_]*|ld64)\.so ]] || die "$1 needs $library"
  done < <(objdump --private-headers "$1" | awk '$1 == "NEEDED" { print $2 }')
  # Names such as GLIBC_ABI_DT_RELR and GLIBC_PRIVATE sort after every number.
  newest=$({ echo "GLIBC_$2" && readelf --version-info --wide "$1"; } | grep -o 'GLIBC_[0-9A-Z_.]*' |
    sort --version-sort | tail -n 1)
  [[ $newest == "GLIBC_$2" ]] || die "$1 needs $newest, which glibc $2 lacks"
}

check_hardened() {
  local elf
  elf=$(LC_ALL=C readelf --wide --file-header --segments --sections --dynamic --dyn-syms "$1")
  grep -Eq 'Type: +DYN' <<<"$elf" || die "$1 is not position-independent"
  [[ $elf == *GNU_RELRO* && $elf == *BIND_NOW* ]] || die "$1 lacks full RELRO"
  [[ $elf != *TEXTREL* ]] || die "$1 has relocations in its code"
  grep -Eq 'GNU_STACK.* RW +0x' <<<"$elf" || die "$1 has an executable stack"
  [[ $elf != *.symtab* ]] || die "$1 is not stripped"
  check_guarded "$1"
}

# Takes archives too: in a linked file, OpenSSL's guards would hide that other code has none.
check_guarded() {
  local symbols
  symbols=$(readelf --wide --symbols "$@")
  [[ $symbols == *__stack_chk_fail* ]] || die "$1 lacks the stack protector"
  grep -Eq ' __[a-z_]+_chk(@|$)' <<<"$symbols" || die "$1 lacks _FORTIFY_SOURCE"
}
