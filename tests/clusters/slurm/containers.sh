# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154
# The cases for Apptainer, and for pyxis under a stand-in.

IMAGE=/run/image

# The image is a folder with a shell, NCCL and what they need, and nothing of the package.
make_image() {
  local file files=(/bin/{sh,hostname} /usr/bin/printenv "${RANK[0]}")
  mkdir -p "$IMAGE"/{dev,etc,proc,sys,tmp,var/tmp} "$IMAGE$PEERS"
  touch "$IMAGE"/etc/{passwd,group,hosts,resolv.conf}
  while read -r file; do files+=("$file"); done < <(
    ldd "${files[@]}" "${RANK[1]}" "$PREFIX"/{bin/nccl-vault,lib/libnccl-env-vault.so} |
      grep -Eo '\s/(usr/)?lib[^ ]*' | sort -u
  )
  cp --dereference --parents -- "${files[@]}" "$IMAGE"
}

case_apptainer() {
  local records=$PWD/'a, "b": c'
  # The image lacks the plugin that the prologue chains on the host.
  submit APPTAINER_BIND="$PEERS" NCCL_ENV_PLUGIN="$OTHER_PLUGIN" NCCL_ENV_VAULT_REPORT="$records" \
    NCCL_NOTE_FILE='$(echo run) `a` "b' \
    sbatch -N4 --ntasks-per-node=2 "$SHARE/apptainer.sbatch" "$IMAGE" \
    sh -c 'printenv NCCL_NOTE_FILE NCCL_GRAPH_FILE && ! [ -e /usr/bin/srun ] && exec "$@"' sh "${RANK[@]}"
  expect_end COMPLETED
  expect_ranks 8 1
  expect_lines 8 '^\$\(echo run\) `a` "b$' "$out"
  expect_lines 8 "^$GUARD\$" "$out"
  expect_requests '2 0 0 0'
  expect_alike 8 "$records"
  expect_no_cache
}

case_apptainer_without_the_recipe() {
  submit sbatch "$SHARE/example.sbatch" apptainer exec --containall "$IMAGE" printenv NCCL_GRAPH_FILE
  expect_end COMPLETED
  expect_text "^$GUARD\$" "$out"
}

# pyxis_stand_in REQUEST
case_pyxis_stand_in() {
  local request
  read -ra request <<<"$1"
  mkdir bin
  cp -- "$ROOT/tests/clusters/slurm/srun-without-pyxis" bin/srun
  submit PATH="$PWD/bin:/usr/bin:/bin:$PEERS/apptainer/bin" APPTAINER_BIND="$PEERS" \
    sbatch "${request[@]}" "$SHARE/pyxis.sbatch" "$IMAGE" "${RANK[@]}"
  expect_end COMPLETED
  expect_ranks 4 1
  expect_alike 4
  expect_no_cache
}
