# shellcheck shell=bash
# Unpacks packages of another Debian suite into a folder. The machine's own apt state is not touched.

# unpack_debian FOLDER SUITE PACKAGE... fetches from the mirror that the machine already uses.
unpack_debian() {
  local folder=$1 suite=$2 work=$1.partial mirror package
  shift 2
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "apt knows no Debian mirror, from which to fetch $*; run apt-get update"
  rm -rf -- "$work"
  mkdir -p -- "$work"/{cache/archives,lists}/partial
  : >"$work/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"
  cat >"$work/apt.conf" <<END
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::State::Lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work/cache";
Dir::Log "$work";
APT::Sandbox::User "$(id -un)";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt-get -qq -c "$work/apt.conf" update
  apt-get -qq -c "$work/apt.conf" install --download-only --yes --no-install-recommends "$@"
  for package in "$work"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
  rm -rf -- "$folder"
  mv -- "$work/root" "$folder"
  rm -rf -- "$work"
}
