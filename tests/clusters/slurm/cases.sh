# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154
# The cases that need no container. The secret is at version 1 until a case says otherwise.

case_manual() {
  local python
  printf -v python '#!/bin/sh\nexec %s\n' "${RANK[*]}"
  install /dev/stdin /usr/bin/python <<<"$python"
  install /dev/stdin "$IMAGE/bin/python" <<<"$python"
  ln -s "$IMAGE" train.sif
  follow docs/slurm.md 'Get a login'
  (cd -- "$ROOT" && cp --parents docs/slurm.md scripts/lib/common.sh tests/follow.sh "$OLDPWD")
  chown -R member .
  MEMBER_ENV=(HOME="$PWD" VAULT_CACERT="$VAULT_CACERT" APPTAINER_BIND="$PEERS")
  as_member bash -c 'source scripts/lib/common.sh && source tests/follow.sh
    follow docs/slurm.md "Submit the job"
    follow docs/slurm.md "Run in a container"' slurm.sh
  out=$(echo slurm-*.out)
  expect_ranks 2 1
}

# gpus "RANKS REQUEST"
case_gpus() {
  local request
  read -ra request <<<"$1"
  submit sbatch "${request[@]:1}" "$SHARE/example.sbatch" "${RANK[@]}"
  expect_end COMPLETED
  expect_ranks "${request[0]}" 1
  expect_alike "${request[0]}"
  expect_no_cache
}

case_heterogeneous() {
  write_script job <<END
srun -n2 ${RANK[*]} : -n3 ${RANK[*]}
srun --het-group=1 -n3 ${RANK[*]}
END
  # The TaskProlog must leave the second component's pin and read alone. For the script itself it
  # has no credential, and asks twice in vain.
  submit NCCL_VAULT_ENABLE=1 NCCL_ENV_VAULT_JOB=heterogeneous \
    sbatch -w n1 -n2 --gpus=2 : -w 'n[2-4]' -N3 --gpus-per-node=1 job
  expect_end COMPLETED
  expect_ranks 8 1
  expect_lines 2 '^ok +read ' "$out"
  job=heterogeneous expect_requests '4 0 0 0'
  expect_no_cache
}

case_salloc() {
  write_script job <<END
echo "\$SLURM_JOB_ID" >id
srun ${RANK[*]}
srun sh -c 'ls /dev/shm/own/env-vault-*-\$SLURM_JOB_ID/*.read'
END
  out=$PWD/out
  as_member touch id
  as_member salloc -N1 ./job &>"$out" || die "$(<"$out")"
  job=$(<id)
  expect_ranks 1 1
  expect_no_cache
}

# mpirun starts its own node's ranks outside any step.
case_mpirun() {
  write_script job <<END
for run in 1 2; do
  mpirun --bind-to none --mca rtc ^hwloc --mca orte_tmpdir_base "\$PWD" ${RANK[*]}
done
END
  submit NCCL_ENV_VAULT_REPORT="$PWD/nccl-records" sbatch -N2 --ntasks-per-node=2 job
  expect_end COMPLETED
  expect_ranks 8 1
  expect_equal "the ranks with no step" "$(cat nccl-records/* | grep -c '"init".*"step":null')" 4
  nccl-vault explain nccl-records >explained || die "$(<explained)"
  expect_lines 2 '^== ok: MPI job .*: all 4 ranks agree$' explained
}

# The script's own process is no rank, and the RANK that it exports is none of its tasks'.
case_explain() {
  write_script job <<END
${RANK[*]}
RANK=0 WORLD_SIZE=8 srun ${RANK[*]}
NCCL_PROTO=LL srun ${RANK[*]}
srun sh -c '[ "\$SLURM_PROCID" = 2 ] || exec "\$@"' - ${RANK[*]}
END
  submit NCCL_ENV_VAULT_REPORT="$PWD/nccl-records" sbatch -N2 --ntasks-per-node=2 job
  expect_end COMPLETED
  if nccl-vault explain nccl-records --last &>explained; then die "$(<explained)"; fi
  expect_text "^FAULT: job $job: in step [0-9]*, rank 2 left no record$" explained
  expect_lines 1 '^== ok: run 1: its one rank' explained
  expect_lines 2 '^== ok: step .*: all 4 ranks agree$' explained
}

# A step still holds all the job's memory when the script ends.
case_busy_at_exit() {
  write_script job <<'END'
srun sh -c 'touch "started-$SLURM_PROCID"; exec sleep 600' &
until [[ -e started-0 && -e started-1 ]]; do sleep 0.2; done
END
  submit sbatch -N2 --ntasks-per-node=1 --mem-per-cpu=50M job
  expect_end COMPLETED
  expect_no_cache
}

case_cancelled() {
  write_script job <<<'echo ready; srun sleep 600'
  submit NCCL_VAULT_CACHE_ROOT= sbatch -w 'n[1-2]' -N2 : -w 'n[3-4]' -N2 job
  wait_for 240 grep -q ready "$out"
  expect_equal "the caches of a running job" "$(caches | wc -l)" 4
  scancel "$job"
  expect_end CANCELLED
  expect_no_cache
}

# NCCL opens its graph file only for a communicator, which takes a GPU. So this reads the variables.
case_strict() {
  local show=(sh -c 'echo "has ${NCCL_GRAPH_FILE-},${NCCL_ENV_VAULT_NEXT-}"')
  submit NCCL_ENV_PLUGIN="$OTHER_PLUGIN" sbatch "$SHARE/example.sbatch" "${show[@]}"
  expect_end COMPLETED
  expect_text "^has $GUARD,$OTHER_PLUGIN\$" "$out"

  submit NCCL_VAULT_STRICT=0 sbatch "$SHARE/example.sbatch" "${show[@]}"
  expect_end COMPLETED
  expect_text '^has ,$' "$out"

  submit NCCL_ENV_PLUGIN=none NCCL_GRAPH_FILE="$GUARD" sbatch "$SHARE/example.sbatch" "${show[@]}"
  expect_end COMPLETED
  expect_text '^has ,$' "$out"
  expect_requests '0 0 0 0'
}

# The child inherits the variables of its parent's components, and is not heterogeneous.
case_job_inside_heterogeneous_job() {
  write_script child <<<"srun -n4 ${RANK[*]}"
  write_script job <<<'sbatch --parsable -N4 -n4 child >id'
  submit sbatch -N1 : -N2 job
  expect_end COMPLETED
  job=$(<id) out=$PWD/slurm-$job.out
  expect_end COMPLETED
  expect_ranks 4 1
  expect_requests '2 0 0 0'
}

# Each record is then far longer than the lines that srun keeps whole.
write_odd_secrets() {
  local long
  printf -v long 'mlx5_%s,' {1..400}
  vault kv put secret/odd NCCL_COMM_ID=127.0.0.1:20001 NCCL_SOCKET_IFNAME=lo NCCL_IB_HCA="${long%,}" \
    NCCL_PROTO=Simple NCCL_PROTO@host:n3=LL >/dev/null
  vault kv put secret/early UCX_TLS=tcp UCX_TLS@host:n3=rc >/dev/null
  vault kv put secret/late NCCL_IB_HCA=mlx5 NCCL_IB_HCA@host:n1=first NCCL_IB_TC@arch:"$(uname -m)"=106 \
    MY_KEY=MARKED >/dev/null
  vault kv put secret/two NCCL_COMM_ID=127.0.0.1:20001 NCCL_SOCKET_IFNAME=lo >/dev/null
  vault kv patch secret/two NCCL_COMM_ID=127.0.0.1:20002 >/dev/null
  { vault policy read nccl-read && echo 'path "secret/data/*" { capabilities = ["read"] }'; } |
    vault policy write nccl-read - >/dev/null
}

expect_n3_is_named() {
  expect_text 'on n3 had another NCCL_PROTO$' "$out"
  expect_text '^  NCCL_PROTO: LL from .* had Simple from ' "$out"
  expect_lines 0 'left no record' "$out"
}

case_odd_node_stops_the_job() {
  submit NCCL_ENV_VAULT_PATH=secret/nccl,secret/odd RANK=0 WORLD_SIZE=32 \
    sbatch -w n1 : -w 'n[2-4]' -N3 "$SHARE/example.sbatch" touch started
  expect_end FAILED
  expect_n3_is_named
  expect_lines 0 'cannot get its settings' "$out"
  [[ ! -e started ]] || die "a rank started"
  expect_no_cache
}

case_odd_node_is_a_warning() {
  write_script job <<<"srun ${RANK[*]}"
  submit NCCL_VAULT_STRICT=0 NCCL_ENV_VAULT_PATH=secret/odd NCCL_ENV_VAULT_AUTH_MOUNT=auth/approle sbatch -N4 job
  expect_end COMPLETED
  expect_n3_is_named
  expect_ranks 4 1
  expect_requests '2 0 0 0'
}

# Each rank starts with the first node's value, and the plugin gives it its own.
case_late_entry_by_node() {
  write_script job <<END
srun sh -c 'echo "\$SLURMD_NODENAME starts with \${NCCL_IB_HCA-nothing} and \$NCCL_IB_TC"; env >"env.\$SLURM_PROCID"; exec "\$@"' sh ${RANK[*]}
END
  submit NCCL_ENV_VAULT_PATH=secret/late,secret/nccl SRUN_EXPORT_ENV=NONE sbatch -N4 job
  expect_end COMPLETED
  expect_ranks 4 1
  expect_lines 4 '^n. starts with first and 106$' "$out"
  expect_alike 4
  expect_text '^NCCL_IB_HCA .* rank 0 +first$' explained
  expect_text '^NCCL_IB_HCA .* ranks 1-3 +mlx5$' explained
  cat env.? "$out" "$MEMBER_HOME/.local/state/nccl-vault/$job".* >seen
  expect_lines 0 "MARKED|hv[sb]\.|$(<"$MEMBER_HOME/.config/nccl-vault/secret-id")" seen
}

case_early_entry_by_node() {
  write_script job <<<'srun touch started'
  submit NCCL_ENV_VAULT_PATH=secret/early sbatch -N4 job
  expect_end FAILED
  expect_lines 1 'the check failed on' "$out"
  expect_text 'the check failed on n3' "$out"
  expect_text 'its own UCX_TLS .* put .nccl-vault exec --plugin --. before each rank' "$out"
  [[ ! -e started ]] || die "a rank started"
  expect_no_cache

  submit NCCL_ENV_VAULT_PATH=secret/early sbatch -N4 "$SHARE/example.sbatch" sh -c 'echo "$SLURMD_NODENAME has $UCX_TLS"'
  expect_end COMPLETED
  expect_lines 3 '^n[124] has tcp$' "$out"
  expect_lines 1 '^n3 has rc$' "$out"
}

# With no prologue, the launchers of a node share one read, and ranks that cannot compare need a pin
# for a version this new.
case_launcher_before_each_rank() {
  local login=(NCCL_ENV_VAULT_AUTH=approle NCCL_ENV_VAULT_ROLE="$ROLE_ID" NCCL_CUMEM_ENABLE=0)
  printf '#!/bin/sh\nsrun nccl-vault exec --plugin -- %s\n' "${RANK[*]}" >job
  vault kv put secret/fresh NCCL_IB_TC=1 >/dev/null
  submit "${login[@]}" NCCL_ENV_VAULT_PATH=secret/fresh,secret/nccl sbatch -N4 --ntasks-per-node=4 job
  expect_end FAILED
  expect_lines 16 "with NCCL_ENV_VAULT_PINNED='secret/fresh@1,secret/nccl@1'" "$out"
  submit "${login[@]}" NCCL_ENV_VAULT_PINNED=secret/nccl@1 sbatch -N4 --ntasks-per-node=4 job
  expect_end COMPLETED
  expect_ranks 16 1
  expect_requests '2 2 2 2'
}

case_own_pin() {
  write_script job <<<"srun ${RANK[*]}"
  submit NCCL_ENV_VAULT_PATH=secret/two NCCL_ENV_VAULT_PINNED=secret/two@1 sbatch -N2 job
  expect_end COMPLETED
  expect_ranks 2 2
  expect_text 'ignores the NCCL_ENV_VAULT_PINNED that was submitted' "$out"
  sed -i '2a NCCL_ENV_VAULT_PINNED=secret/two@1' job
  submit NCCL_ENV_VAULT_PATH=secret/two sbatch -N2 job
  expect_end COMPLETED
  expect_ranks 2 1
}

# The token ends between the prologue and the step.
case_shell_is_left_alone() {
  vault token create -policy=nccl-read -field=token | install -m 600 -o member /dev/stdin token
  write_script job <<END
[[ \$SHELLOPTS == "\$options" ]]
stat -c 'folder mode %a' "\$NCCL_VAULT_CACHE_ROOT"/env-vault-*-"\$SLURM_JOB_ID"
until [[ -e go ]]; do sleep 0.2; done
srun ${RANK[*]}
exit 7
END
  sed -i '2a set -x; trap '\''echo "my trap saw $?"'\'' EXIT; options=$SHELLOPTS' job
  submit NCCL_VAULT_ROLE_ID= NCCL_VAULT_TOKEN_FILE="$PWD/token" sbatch -N2 job
  wait_for 240 grep -q '^folder mode 700$' "$out"
  vault token revoke "$(<token)" >/dev/null
  touch go
  expect_end FAILED
  expect_ranks 2 1
  expect_text '^my trap saw 7$' "$out"
  expect_lines 0 "$(<token)" "$out"
  expect_no_cache
}

# expect_prologue_fails CAUSE NAME=VALUE...
expect_prologue_fails() {
  submit "${@:2}" sbatch "$SHARE/example.sbatch" "${RANK[@]}"
  expect_end FAILED
  expect_text "$1" "$out"
  expect_text 'cannot get its settings' "$out"
  expect_lines 0 "^result |$(<"$MEMBER_HOME/.config/nccl-vault/secret-id")" "$out"
  expect_equal "the files that job $job left" "$(caches | xargs -r -I{} find {} -type f)" ''
}

case_bad_credentials() {
  expect_prologue_fails 'cannot read the file named in NCCL_VAULT_SECRET_ID_FILE' NCCL_VAULT_SECRET_ID_FILE="$PWD/none"
  expect_prologue_fails 'cannot be loaded as NCCL' NCCL_VAULT_NCCL="$PWD/none.so"
  echo 'a"b' >bad
  expect_prologue_fails 'invalid role or' NCCL_VAULT_SECRET_ID_FILE="$PWD/bad"
  expect_equal "the logins with a bad secret id" "$(requests "$job" | wc -l)" 1
}

case_task_prolog_unasked() {
  as_member srun env >variables
  expect_text '^SLURM_JOB_ID=' variables
  expect_lines 0 '^NCCL_ENV_' variables
  printf '#!/bin/sh\nsrun echo ran\nsrun %s\n' "${RANK[*]}" >job
  submit NCCL_VAULT_ENABLE=1 sbatch job
  expect_end FAILED
  expect_equal "the first line of a job with no credential" "$(head -n 1 "$out")" ran
  expect_text 'no token was sent' "$out"
}

# A node cannot reach Vault, and the secret changes after the prologue.
case_full_job() {
  cut_off_from_vault 3
  submit NCCL_VAULT_NCCL="${RANK[1]}" SLURM_EXPORT_ENV=NONE sbatch -N4 --ntasks-per-node=8 --gpus-per-node=8 \
    "$SHARE/example.sbatch" sh -c 'until [ -e go ]; do sleep 0.5; done; exec "$@"' sh "${RANK[@]}"
  wait_for 240 grep -q 'uses secret/nccl@1$' "$out"
  expect_equal "the records before any rank" "$(find "$MEMBER_HOME" -name "$job.*.jsonl")" ''
  put_version 2
  touch go
  expect_end COMPLETED
  reconnect_to_vault 3
  expect_ranks 32 1
  expect_requests '2 0 0 0' # A login and a read.
  expect_alike 32
  expect_no_cache
}

# The secret changes just before the job, and again once it runs.
case_task_prolog() {
  printf '#!/bin/sh\necho ready\nuntil [ -e go ]; do sleep 0.2; done\nsrun %s\n%s\n' "${RANK[*]}" \
    'srun sh -c "ls -d /dev/shm/env-vault-*-$SLURM_JOB_ID"' >job
  (umask 077 && vault token create -policy=nccl-read -field=token >credential)
  chown member credential
  put_version 3
  submit NCCL_VAULT_ENABLE=1 NCCL_VAULT_CACHE_ROOT= NCCL_ENV_VAULT_TOKEN_FILE="$PWD/credential" sbatch -N4 job
  wait_for 240 grep -q ready "$out"
  put_version 4
  touch go
  expect_end COMPLETED
  expect_ranks 4 3
  expect_lines 4 "^/dev/shm/env-vault-$MEMBER_ID-$job$" "$out"
  expect_requests '1 1 1 1'
  expect_no_cache
}

stored_environment() { sed 's/\x0/\n/g' /run/slurm-state/hash.*/"job.$1/environment" >stored; }

# One child is submitted through the wrapper, and one past it.
case_nested_job() {
  write_script child <<<"srun ${RANK[*]}"
  write_script job <<'END'
export VAULT_TOKEN=hvs.scripts
sh -c 'sbatch --parsable --hold child' >wrapped
PATH=${PATH#*:} NCCL_ENV_VAULT_AS_OF=1 sbatch --parsable --hold child >direct
END
  submit sbatch job
  expect_end COMPLETED
  local parent=$job
  stored_environment "$(<direct)"
  expect_text hvs.scripts stored
  stored_environment "$(<wrapped)"
  expect_text ^VAULT_ADDR= stored
  expect_lines 0 'hvs.scripts|PINNED|HANDOVER' stored

  put_version 5
  scontrol release "$(<direct),$(<wrapped)"
  job=$(<wrapped) out=$PWD/slurm-$job.out
  expect_end COMPLETED
  expect_ranks 1 5
  expect_lines 0 ignores "$out"
  job=$(<direct) out=$PWD/slurm-$job.out
  expect_end COMPLETED
  expect_ranks 1 5
  expect_lines 3 "ignores the (VAULT_TOKEN|NCCL_ENV_VAULT_AS_OF|pin of job $parent)" "$out"
}

case_sealed_vault() {
  vault operator seal >/dev/null
  expect_prologue_fails 'Vault is sealed' VAULT_CLIENT_TIMEOUT=2
}
