# shellcheck shell=bash
# Makes every image from what is on this machine. Debian's static busybox and its glibc stand in
# for the Dockerfile's base.

# write_archive FOLDER NAME CONFIG prints an image, as `docker save` would.
write_archive() {
  tar -C "$1" -cf layer.tar .
  jq -n --arg arch "$(dpkg --print-architecture)" --argjson config "$3" \
    --arg sum "$(sha256sum layer.tar | cut -d ' ' -f 1)" '{os: "linux", architecture: $arch,
      $config, rootfs: {type: "layers", diff_ids: ["sha256:\($sum)"]}}' >config.json
  jq -n --arg name "$2" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' \
    >manifest.json
  tar -c manifest.json config.json layer.tar
}

private_buildah() { buildah --root "$STATE/store" --runroot "$STATE/run" --storage-driver vfs "$@"; }

# The stand-in for the manual's `docker build`.
docker() { private_buildah "$1" --pull-never --isolation chroot "${@:2}"; }

# A strict umask, in the unpacking and in the build, must not shut out the pods' user.
build_shipped_image() (
  local dockerfile=share/nccl-env-vault/kubernetes/Dockerfile
  umask 027
  cp -R -- "$PREFIX" unpacked
  write_archive training "$(sed -n 's/^FROM //p' "unpacked/$dockerfile")" '{"Env": ["PATH=/bin"]}' \
    >base.tar
  private_buildah pull --quiet docker-archive:base.tar
  (cd unpacked && follow docs/kubernetes.md '2. ')
  private_buildah push --quiet localhost/nccl-env-vault docker-archive:out/shipped.tar:nccl-env-vault:test
)

# The images have glibc, but no certificates, curl or OpenSSL for the plugin to lean on.
build_training_images() {
  install -D "$NCCL_HOST" bare/bin/nccl-host
  ldd "$NCCL_HOST" "$PEERS"/nccl-{v2,old}/lib/libnccl.so.2 "$PREFIX"/{lib/libnccl-env-vault.so,bin/nccl-vault} |
    grep -Eo '\s/(usr/)?lib[^ ]*' | sort -u | xargs cp -L --parents -t bare
  write_archive bare shell-less:test \
    '{"Env": ["PATH=/bin"], "Entrypoint": ["nccl-host", "/peers/nccl/libnccl.so.2"]}' >out/shell-less.tar
  cp -a busybox training
  cp -a bare/. training
  install "$ROOT/tests/clusters/kubernetes/torchrun" training/bin
  write_archive training training:test '{"Env": ["PATH=/bin"]}' >out/training.tar
  write_archive training vault:test '{"Env": ["PATH=/bin:/peers/vault", "HOME=/home/vault"]}' \
    >out/vault.tar
}

# build_images makes $STATE/images, all at once.
build_images() (
  mkdir -p building/{out,busybox/bin}
  cd building || exit
  # buildah keeps a cache there, whatever its options say.
  shadow /var/lib
  export TMPDIR=$PWD
  cp /bin/busybox busybox/bin
  busybox --list | grep -vx busybox | xargs -I{} ln -s busybox busybox/bin/{}
  write_archive busybox pause:test '{"Entrypoint": ["/bin/sleep", "3600"], "User": "65535"}' \
    >out/pause.tar
  build_training_images
  build_shipped_image >/dev/null
  mv out "$STATE/images"
)
