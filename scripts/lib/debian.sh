# shellcheck shell=bash
# Fetches packages of another Debian suite or architecture, from the mirror that the machine already
# uses. The machine's own apt state is not touched.

# debian_source TYPE SUITE COMPONENT prints a line for sources.list.
debian_source() {
  local label=Debian mirror
  if [[ $2 == *-security ]]; then label=Debian-Security; fi
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
  [[ -n $mirror ]] || die "apt knows no $label mirror, from which to fetch $2; run apt-get update"
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 $3"
}

# list_debian FOLDER TYPE SUITE[/COMPONENT][:ARCHITECTURE] writes FOLDER/apt.conf, for `apt-get -c`.
list_debian() {
  local work=$1 type=$2 suite component architecture
  IFS=: read -r suite architecture <<<"$3"
  IFS=/ read -r suite component <<<"$suite"
  : "${architecture:=$(dpkg --print-architecture)}"
  rm -rf -- "$work"
  mkdir -p -- "$work"/{cache/archives,lists}/partial
  : >"$work/status"
  {
    debian_source "$type" "${suite%-security}" "${component:-main}"
    # A security archive holds only what has changed, so it goes on top of its release.
    if [[ $suite == *-security ]]; then debian_source "$type" "$suite" "${component:-main}"; fi
  } >"$work/sources.list"
  cat >"$work/apt.conf" <<END
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::State::Lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work/cache";
Dir::Log "$work";
APT::Architecture "$architecture";
#clear APT::Architectures;
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt-get -qq -c "$work/apt.conf" update --error-on=any
}

# unpack_debian [--alone] FOLDER SUITE[/COMPONENT][:ARCHITECTURE] PACKAGE...
# It takes what the packages depend on too, unless given --alone. FOLDER/VERSIONS lists them all.
unpack_debian() {
  local fetch=(install --download-only --yes --no-install-recommends) package
  if [[ $1 == --alone ]]; then fetch=(download) && shift; fi
  local folder=$1 work=$1.partial
  list_debian "$work" deb "$2"
  shift 2
  (cd -- "$work/cache/archives" && apt-get -qq -c "$work/apt.conf" "${fetch[@]}" "$@")
  for package in "$work"/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/root"
    dpkg-deb --show "$package" >>"$work/root/VERSIONS"
  done
  rm -rf -- "$folder"
  mv -- "$work/root" "$folder"
  rm -rf -- "$work"
}
