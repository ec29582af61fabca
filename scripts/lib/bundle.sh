# shellcheck shell=bash
# Gathers in BUNDLE the libraries that the packages link in, and their licences.

# Level 3 of _FORTIFY_SOURCE needs glibc 2.34.
HARDENING='-D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection'

# shellcheck disable=SC2191
CURL_OPTIONS=(
  -DBUILD_{CURL_EXE,SHARED_LIBS,TESTING}=OFF -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON
  -DENABLE_{IPV6,THREADED_RESOLVER,UNIX_SOCKETS}=ON -DENABLE_MANUAL=OFF -DPICKY_COMPILER=OFF
  -DCURL_DISABLE_{ALTSVC,COOKIES,DOH,GETOPTIONS,HSTS,MIME,NETRC,NTLM,PROGRESS_METER}=ON
  -DCURL_{BROTLI,USE_LIBPSL,USE_LIBSSH2,ZLIB,ZSTD}=OFF -DUSE_{LIBIDN2,NGHTTP2}=OFF
  -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON -DCURL_CA_{BUNDLE,PATH}=none
  "-DCMAKE_C_FLAGS=$HARDENING -DOPENSSL_NO_ENGINE -fPIC -fno-plt -ffunction-sections -fdata-sections"
  '-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG'
)

# choose_target ARCHITECTURE
choose_target() {
  ARCH=$1
  if [[ $ARCH == "$(uname -m)" ]]; then
    TOOLCHAIN=$TEST_PEERS_DIR/toolchain
    OPENSSL=$TOOLCHAIN
    WORK=$BUILD/package
    DEB_ARCH=$(dpkg --print-architecture)
    TARGET_OPTIONS=()
  elif [[ $ARCH == aarch64 ]]; then
    TOOLCHAIN=$TEST_PEERS_DIR/cross
    WORK=$BUILD/package-$ARCH
    OPENSSL=$WORK/openssl
    DEB_ARCH=arm64
    TARGET_OPTIONS=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$ARCH")
    # libcurl tests poll by running a program, and falls back on select where it cannot run one.
    CURL_OPTIONS+=(-DHAVE_POLL_FINE=1)
  else
    wrong_usage "it cannot build for '$ARCH' on this machine"
  fi
  TOOL=$TOOLCHAIN/bin/$ARCH-conda-linux-gnu
  BUNDLE=$WORK/bundle
  TARGET_OPTIONS+=("-DCMAKE_C_COMPILER=$TOOL-gcc")
}

installed_version() { dpkg-query --show --showformat='${source:Version}' "$1"; }

toolchain_version() { jq -r .version "$TOOLCHAIN/conda-meta/$1"_linux-*.json; }

# A cross toolchain brings no OpenSSL. Debian 13's needs a newer glibc, so this takes Debian 12's.
unpack_openssl() {
  local usr=$OPENSSL/usr
  unpack_debian --alone "$OPENSSL" "bookworm-security:$DEB_ARCH" libssl-dev
  mv -- "$usr/include/$ARCH-linux-gnu"/openssl/* "$usr/include/openssl"
  mv -- "$usr/include" "$OPENSSL/include"
  mv -- "$usr/lib/$ARCH-linux-gnu" "$OPENSSL/lib"
}

openssl_version() {
  if [[ $OPENSSL == "$TOOLCHAIN" ]]; then
    jq -r .version "$TOOLCHAIN"/conda-meta/libopenssl-static-*.json
  else
    cut -f 2 "$OPENSSL/VERSIONS"
  fi
}

# Gives apt a state folder of its own, with a deb-src twin of each of this release's sources.
list_source_packages() {
  local file codename list parts
  # shellcheck source=/dev/null
  codename=$(source /etc/os-release && echo "$VERSION_CODENAME")
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  rm -rf -- "$WORK/apt/sources"
  mkdir -p -- "$WORK"/apt/{cache,lists/partial,sources}
  for file in "$list" "$parts"*.list "$parts"*.sources; do
    grep -Eqs "^[^#]*\s$codename(-|\s|$)" "$file" || continue
    sed -E 's/^\s*deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$WORK/apt/sources/${file##*/}"
  done
  cat >"$WORK/apt/apt.conf" <<END
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$WORK/apt/sources";
Dir::State::Lists "$WORK/apt/lists";
Dir::Cache "$WORK/apt/cache";
APT::Sandbox::User "$(id -un)";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt-get -qq -c "$WORK/apt/apt.conf" update || note "apt-get update failed; trying the lists as they are"
}

newest_curl_version() {
  local version newest=0
  while read -r version; do
    if dpkg --compare-versions "$version" gt "$newest"; then newest=$version; fi
  done < <(apt-cache -c "$WORK/apt/apt.conf" showsrc --only-source curl | sed -n 's/^Version: //p')
  # An unreachable security archive must not quietly take fixes away.
  dpkg --compare-versions "$newest" ge "$(installed_version libcurl4-openssl-dev)" ||
    die "apt has no source of curl as new as the installed one; check its sources and the network"
  echo "$newest"
}

# fetch_curl VERSION keeps the last build, if that was made in the same way.
fetch_curl() {
  local folder=$WORK/curl
  CURL_RECIPE="$1 $TOOLCHAIN $(toolchain_version gcc_impl) $(openssl_version) ${CURL_OPTIONS[*]}"
  if [[ -e $folder/recipe && $(<"$folder/recipe") == "$CURL_RECIPE" ]]; then return; fi

  heading "Fetching libcurl $1"
  rm -rf -- "$folder"
  mkdir -p -- "$folder"
  (cd -- "$folder" && apt-get -qq -c "$WORK/apt/apt.conf" source --download-only --only-source "curl=$1")
  # All the distribution's patches apply. Those for GnuTLS and NSS change only automake files.
  dpkg-source --extract "$folder"/curl_*.dsc "$folder/source" >"$folder/log" 2>&1 ||
    die "libcurl did not unpack: $(tail -n 30 "$folder/log")"
}

build_curl() {
  local folder=$WORK/curl
  if [[ -e $folder/recipe ]]; then return; fi
  cmake -S "$folder/source" -B "$folder/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    "${TARGET_OPTIONS[@]}" -DOPENSSL_ROOT_DIR="$OPENSSL" -DOPENSSL_USE_STATIC_LIBS=ON \
    "${CURL_OPTIONS[@]}" >>"$folder/log" 2>&1 &&
    build "$folder/build" >>"$folder/log" 2>&1 &&
    echo "$CURL_RECIPE" >"$folder/recipe" && return
  die "libcurl did not build: $(tail -n 30 "$folder/log")"
}

# libcurl's build leaves out, without failing, what it cannot detect.
check_curl_features() {
  local feature
  for feature in AsynchDNS HTTPS-proxy IPv6 threadsafe unixsockets; do
    grep -qi "features:.* $feature" "$WORK/curl/log" || die "libcurl was built without $feature"
  done
  # With select, it would fail in a process that has over 1,024 open files.
  nm --undefined-only "$WORK/curl/build/lib/libcurl.a" | grep ' poll$' >/dev/null ||
    die "libcurl was built without poll"
}

# gather_licences CURL_VERSION
gather_licences() {
  local folder=$BUNDLE/third-party
  mkdir -- "$folder"
  cp -- "$WORK/curl/source/COPYING" "$folder/libcurl.txt"
  { grep -o 'Copyright.*' "$OPENSSL/include/openssl/opensslv.h" &&
    cat /usr/share/common-licenses/Apache-2.0; } >"$folder/openssl.txt"
  cat -- "$TOOLCHAIN/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" \
    /usr/share/common-licenses/GPL-3 >"$folder/gcc-runtime.txt"
  cp /usr/share/doc/rapidjson-dev/copyright "$folder/rapidjson.txt"
  cp /usr/share/doc/libcli11-dev/copyright "$folder/cli11.txt"
  printf '%-12s %s\n' libcurl "$1" openssl "$(openssl_version)" \
    gcc-runtime "$(toolchain_version libstdcxx-devel)" \
    rapidjson "$(installed_version rapidjson-dev)" \
    cli11 "$(installed_version libcli11-dev)" >"$folder/VERSIONS"
}

# The headers are in place when this returns, but libcurl.a only after finish_bundle. Configuring
# libcurl is slow and uses one core, so the caller can compile meanwhile.
start_bundle() {
  local curl_version
  trap wait EXIT
  if [[ $OPENSSL != "$TOOLCHAIN" ]]; then unpack_openssl; fi &
  list_source_packages
  wait $!
  # conda's specs file adds an RPATH to every link. GCC's built-in specs do not.
  "$TOOL-gcc" -dumpspecs >"$WORK/gcc.specs"
  export LDFLAGS="\"-specs=$WORK/gcc.specs\""
  curl_version=$(newest_curl_version)
  fetch_curl "$curl_version"
  build_curl &
  CURL_BUILDER=$!

  rm -rf -- "$BUNDLE"
  mkdir -p -- "$BUNDLE"/{include,lib}
  # Links to single folders, because /usr/include as a whole would bring this machine's glibc.
  ln -s -- "$WORK/curl/source/include/curl" "$OPENSSL/include/openssl" \
    /usr/include/{CLI,rapidjson} "$BUNDLE/include"
  ln -s -- "$WORK/curl/build/lib/libcurl.a" "$OPENSSL"/lib/lib{crypto,ssl}.a "$BUNDLE/lib"
  gather_licences "$curl_version"
}

finish_bundle() {
  wait "$CURL_BUILDER"
  check_curl_features
}
