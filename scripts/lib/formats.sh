# shellcheck shell=bash
# Packs TREE, which is WORK/root/usr, into DIST. Each format has a function.

SUMMARY='NCCL and RCCL environment plugin for HashiCorp Vault'
DESCRIPTION="Gives a GPU job its parameters and secrets from Vault. Includes the nccl-vault
command. libcurl, OpenSSL and libstdc++ are linked in; their versions are in
share/doc/nccl-env-vault/third-party/VERSIONS."

# write_tarball VERSION
write_tarball() {
  local folder=$NAME-$1-linux-$ARCH
  tar --create --directory="$WORK/root" --transform="s/^usr/$folder/S" --sort=name \
    --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" usr |
    gzip -9 --no-name >"$DIST/$folder.tar.gz"
}

# write_wheel VERSION
# pip unpacks the tree into the environment's prefix, so the command finds the plugin as it does
# anywhere. A wheel cannot hold a link.
write_wheel() {
  local folder=$WORK/wheel stem=${NAME//-/_}-$1
  local data=$folder/$stem.data
  rm -rf -- "$folder"
  mkdir -p -- "$data" "$folder/$stem.dist-info"
  cp -a -- "$TREE" "$data/data"
  mv -- "$data/data/bin" "$data/scripts"
  rm -r -- "$data"/data/lib/{librccl-env-vault.so,systemd,sysusers.d}
  printf '%s\n' 'Metadata-Version: 2.1' "Name: $NAME" "Version: $1" "Summary: $SUMMARY" 'License: Apache-2.0' \
    '' "$DESCRIPTION" >"$folder/$stem.dist-info/METADATA"
  printf '%s\n' 'Wheel-Version: 1.0' "Generator: $NAME" 'Root-Is-Purelib: false' \
    "Tag: py3-none-manylinux_${OLDEST_GLIBC/./_}_$ARCH" >"$folder/$stem.dist-info/WHEEL"
  /usr/bin/python3 -m wheel pack --dest-dir "$DIST" "$folder" >/dev/null
}

# write_rpm VERSION
# Red Hat's loader searches lib64 and not lib, so the plugin's names are there too.
write_rpm() {
  local folder=$WORK/rpm
  rm -rf -- "$folder"
  mkdir -p -- "$folder/root/usr/lib64"
  cp -a -- "$TREE" "$folder/root"
  ln -s -t "$folder/root/usr/lib64" ../lib/lib{n,r}ccl-env-vault.so
  cat >"$folder/spec" <<END
Name: $NAME
Version: $1
Release: 1
Summary: $SUMMARY
License: Apache-2.0
Prefix: /usr
AutoReqProv: no
Requires: libc.so.6(GLIBC_$OLDEST_GLIBC)(64bit)
Recommends: ca-certificates

%description
$DESCRIPTION

%files
$(find "$folder/root" \( ! -type d -printf '/%P\n' \) -o \( -regex '.*/usr/.*nccl.env.vault.*' -printf '%%dir /%P\n' \) | sort)
END
  # RHEL 8 reads xz. The other macros keep this machine's name and time out of the package.
  rpmbuild --quiet -bb --target "$ARCH-linux" --buildroot "$folder/root" --dbpath "$folder/database" \
    --define "_topdir $folder" --define "_rpmdir $DIST" --define "_rpmfilename $NAME-$1-1.$ARCH.rpm" \
    --define '_binary_payload w6.xzdio' --define '_build_id_links none' --define '_buildhost localhost' \
    --define 'use_source_date_epoch_as_buildtime 1' --define 'clamp_mtime_to_source_date_epoch 1' \
    "$folder/spec" >/dev/null
}

# write_deb VERSION
# /usr/lib is on the loader's built-in search path, so NCCL_ENV_PLUGIN=vault needs no ldconfig.
write_deb() {
  ln -s LICENSE "$TREE/share/doc/$NAME/copyright"
  mkdir "$WORK/root/DEBIAN"
  (cd -- "$WORK/root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  cat >"$WORK/root/DEBIAN/control" <<END
Package: $NAME
Version: $1
Architecture: $DEB_ARCH
Maintainer: ${PACKAGE_MAINTAINER:-The $NAME project}
Installed-Size: $(du -sk --apparent-size -- "$TREE" | cut -f 1)
Depends: libc6 (>= $OLDEST_GLIBC)
Recommends: ca-certificates
Section: libs
Priority: optional
Description: $SUMMARY
 ${DESCRIPTION//$'\n'/$'\n' }
END
  # The dpkg of systems with glibc 2.28 cannot read zstd, which is Ubuntu's default.
  dpkg-deb --root-owner-group -Zxz --build "$WORK/root" "$DIST" >/dev/null
}
