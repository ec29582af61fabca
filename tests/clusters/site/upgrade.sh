# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154
# A site of 0.3.0, with its TaskProlog, and the upgrade step of CHANGELOG.md.

# site_of_last_release FOLDER
# The plain file's outputs are taken first. The TaskProlog does nothing until a file names the mirror.
case_site_of_last_release() {
  local node page=${1#"$ROOT"/}/docs/site.md package=("$1"/dist/nccl-env-vault_*.deb)
  dpkg --install "${package[0]}" >/dev/null
  for node in 1 2 3 4; do in_node "$node" dpkg --install "${package[0]}" >/dev/null; done
  run_cases "${SAME_JOBS[@]/#/same_job:file:}"
  fleet_file | nccl-vault apply - --yes >/dev/null
  /usr/share/nccl-env-vault/vault/configure --sync &>/dev/null
  SITE_PAGE=$page follow_site '3. '
  SITE_PAGE=$page follow_site '5. ' 1 2 3 4
  plain_script job <<<'srun printenv UCX_TLS'
  submit sbatch -N4 job
  expect_end COMPLETED
  expect_lines 4 '^rc$' "$out"
}

# upgrade NODE...
upgrade() {
  at_desk cp -- "$ROOT"/dist/nccl-env-vault_*_"$(dpkg --print-architecture)".deb .
  SITE_PAGE=CHANGELOG.md follow_site 0.4.0 "$@"
}

# A job's script may start on a node of either release.
case_upgrade_two_nodes() {
  upgrade 1 3
  plain_script job < <(both_ranks)
  submit sbatch -N4 job
  expect_end COMPLETED
  expect_own_values 2
  expect_lines 8 '' "$out"
  submit sbatch -N3 --exclude=n1 job
  expect_end COMPLETED
  # An NCCL that loads no plugin keeps the values of the script's node, as the changelog says.
  expect_lines 1 "^n3 version 23203 .* address 127.0.0.1:${PORTS[3]} " "$out"
  expect_lines 6 ' result 0 ' "$out"
  interactively srun -N4 ./new
  expect_own_values 1
  expect_lines 0 WARN "$out"
}

case_upgrade_the_rest() {
  upgrade 2 4
  in_node 2 test ! -e "$SHARE/apptainer-hook.sh" || die "the hook is still there"
  follow_containers
  interactively srun -N4 env
  expect_lines 0 'NCCL_|UCX_|ENV_VAULT|APPTAINER' "$out"
}

case_task_prolog_on_hung_file_systems() {
  plain_script job <<<''
  MEMBER_ENV=(HOME="$OTHER_HOME")
  hang "$OTHER_HOME"
  hang /shared
  interactively timeout 20 srun -N4 hostname
  expect_lines 4 '^n[1-4]$' "$out"
  # The deadline is the mirror's 30 seconds.
  interactively NCCL_VAULT_ENABLE=1 NCCL_CONF_FILE=/dev/null timeout 50 srun -N4 ./new
  revive /shared
  revive "$OTHER_HOME"
  expect_lines 4 'could not read .* result [1-9]' "$out"
}
