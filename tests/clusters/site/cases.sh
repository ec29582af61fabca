# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154
# Jobs that know nothing of the product.

# Prints "NODE DEVICES address ADDRESS:PORT", by getenv and then by real NCCL.
SHOW=(sh -c 'got=$("$@" 2>&1); echo "$(hostname) ${UCX_NET_DEVICES-} ${got##*
}"' sh "${RANK[@]}")

# plain_script FILE takes its lines from stdin. In them, `rank` is that command.
plain_script() {
  printf '#!/bin/sh\nexec %s\n' "$(printf "'%s' " "${SHOW[@]}")" >rank
  printf '#!/bin/bash\nPATH=%q:$PATH\n%s\n' "$PWD" "$(cat)" >"$1"
  chmod 755 rank "$1"
}

# interactively COMMAND... sets `out`, and `job` if the output names it.
interactively() {
  out=$PWD/out
  as_member "$@" &>"$out" || die "$(<"$out")"
  job=$(sed -n 's/^job //p' "$out" | sort -u)
}

# expect_own_values COUNT says that so many ranks on each node had that node's values.
expect_own_values() {
  local node
  for node in 1 2 3 4; do expect_lines "$1" "^n$node n$node address 198.19.0.$node:" "$out"; done
  expect_lines "$((4 * $1))" ' address ' "$out"
}

case_five_steps() {
  local step
  printf '%s\n' '# The site.' NCCL_IB_TIMEOUT=22 NCCL_SOCKET_IFNAME=lo NCCL_COMM_ID=127.0.0.1:20001 >/etc/nccl.conf
  shadow /var/lib/dpkg
  shadow /var/log
  cp -- "$ROOT"/dist/nccl-env-vault_*_"$(dpkg --print-architecture)".deb .
  for step in 1 2 3 4 5; do
    follow_site "$step. "
    wait_for 60 all_nodes_are_idle
    interactively srun -N4 "${RANK[@]}"
    expect_ranks 4 1
  done
  expect_equal "the owners of the mirror" "$(find "$MIRROR" -printf '%u\n' | sort -u)" nccl-vault
  [[ -L /etc/systemd/system/timers.target.wants/nccl-vault-sync.timer ]] || die "the timer is off"
  follow_site 'Try it'
  mkdir -p /etc/enroot/hooks.d
  follow_site Enroot
  [[ -x /etc/enroot/hooks.d/50-nccl-vault.sh ]] || die "the hook for enroot is not in place"
  # A user's own value wins, as it did over the file.
  interactively NCCL_COMM_ID=127.0.0.1:20009 srun -N4 "${RANK[@]}"
  expect_ranks 4 9
  # A program outside Slurm.
  interactively "${RANK[@]}"
  expect_ranks 1 1
}

case_sbatch() {
  plain_script job <<'END'
export NCCL_SOCKET_IFNAME=lo
srun --quiet rank
srun --quiet -n1 -N1 printenv VAULT_ADDR VAULT_SKIP_VERIFY VAULT_CLIENT_TIMEOUT | xargs
END
  submit NCCL_SOCKET_IFNAME=eth0 sbatch -N4 --ntasks-per-node=2 job
  expect_end COMPLETED
  expect_own_values 2
  expect_lines 1 '^https://other.example maybe 1ns$' "$out"
  expect_lines 9 '' "$out"
  expect_alike 8
}

case_export_none() {
  plain_script job <<<'srun "$PWD/rank"'
  submit sbatch -N4 --export=NONE job
  expect_end COMPLETED
  expect_own_values 1
  expect_alike 4
}

case_array() {
  plain_script job <<<'srun rank'
  submit sbatch -N4 --array=1-3 --output=out --open-mode=append job
  out=$PWD/out
  expect_end COMPLETED
  expect_own_values 3
}

case_heterogeneous() {
  plain_script job <<<'srun rank : rank; srun --het-group=0 printenv UCX_TLS; srun --het-group=1 printenv UCX_TLS'
  submit sbatch -p trial -w n1 : -p all -w 'n[2-4]' -N3 job
  expect_end COMPLETED
  expect_own_values 1
  expect_lines 1 '^trial$' "$out"
  expect_lines 3 '^tcp$' "$out"
}

case_mpirun() {
  plain_script job <<<'mpirun --bind-to none --mca rtc ^hwloc --mca orte_tmpdir_base "$PWD" "$PWD/rank"'
  submit sbatch -N4 --ntasks-per-node=2 job
  expect_end COMPLETED
  expect_own_values 2
  expect_alike 8
}

case_opted_out() {
  plain_script job <<<'srun env'
  submit NCCL_ENV_PLUGIN=none sbatch -N2 job
  expect_end COMPLETED
  expect_lines 2 '^NCCL_ENV_PLUGIN=none$' "$out"
  expect_lines 2 'NCCL_|UCX_|ENV_VAULT|APPTAINER' "$out"
}

case_tags() {
  plain_script job <<<'srun sh -c "echo \$UCX_TLS \${NCCL_IB_TC-none}"'
  submit sbatch -N2 --partition=trial --account=lab job
  expect_end COMPLETED
  expect_lines 2 '^trial 7$' "$out"
  submit sbatch -N2 job
  expect_end COMPLETED
  expect_lines 2 '^tcp none$' "$out"
}

case_salloc() {
  plain_script job <<<'echo "job $SLURM_JOB_ID"; srun rank'
  interactively salloc -N4 ./job
  expect_own_values 1
  expect_alike 4
}

case_bare_srun() {
  plain_script job <<<'echo "job $SLURM_JOB_ID"; rank'
  interactively srun -N4 --ntasks-per-node=2 ./job
  expect_own_values 2
  expect_alike 8
  interactively srun -N4 --export=NONE "$PWD/rank"
  expect_own_values 1
}

case_bare_heterogeneous() {
  plain_script job <<<rank
  sleep 6 # A version that is newer would stop the job.
  interactively srun -w n1 ./job : -w 'n[2-4]' -N3 ./job
  expect_own_values 1
}

# The version is minutes old at most, and nothing tells the nodes when the job started.
case_no_start_time() {
  plain_script job <<<''
  interactively srun -N4 ./rank
  expect_own_values 1
  MEMBER_ENV+=(NCCL_CUMEM_ENABLE=0)
  as_member srun -N4 "${RANK[@]}" &>"$out" && die "NCCL ran: $(<"$out")"
  expect_lines 4 "with NCCL_ENV_VAULT_PINNED='secret/nccl@2'" "$out"
  interactively NCCL_ENV_VAULT_PINNED=secret/nccl@2 srun -N4 ./rank
  expect_own_values 1
  interactively srun -w n3 ./rank
  expect_lines 1 '^n3 n3 address 198.19.0.3:' "$out"
}

# own_apptainer OPTION
case_own_apptainer() {
  plain_script job <<END
export APPTAINER_BIND=$PEERS,\$PWD/rank:/rank NCCL_SOCKET_IFNAME=lo
srun --quiet apptainer exec $1 $IMAGE /rank
UCX_TLS=mine apptainer exec $1 $IMAGE sh -c 'echo "has \$UCX_TLS \${SLURM_JOB_ID:+Slurm} \${NCCL_GRAPH_FILE-}."'
apptainer exec $1 $IMAGE printenv GLOO_NOTE >note
apptainer --silent exec $1 --env NCCL_SOCKET_IFNAME=lo $IMAGE printenv NCCL_SOCKET_IFNAME >locked
END
  submit sbatch -N4 --ntasks-per-node=2 job
  expect_end COMPLETED
  expect_own_values 2
  if [[ $1 ]]; then expect_text '^has tcp  \.$' "$out"; else expect_text '^has mine Slurm \.$' "$out"; fi
  expect_lines 9 '' "$out"
  expect_text '^own[1-4]$' locked
  expect_equal "the odd text" "$(<note)" "$ODD_TEXT"
  expect_alike 8
}

# versions_in_a_loop SUBMITTER. Each job starts its nodes a second apart.
case_versions_in_a_loop() {
  local submitter version number pid pids=() writer
  read -ra submitter <<<"$1"
  plain_script job <<END
for node in 1 2 3 4; do
  echo "\$SLURM_JOB_ID \$(srun -N1 -n1 -w n\$node ${RANK[*]} | tail -n 1)"
  sleep 1
done
END
  put_version 3
  sync_now
  (
    for ((version = 4; ; ++version)); do
      put_version "$version"
      sync_with_delay 3s
      [[ ! -e enough ]] || exit 0
      sleep 0.3
    done
  ) &
  writer=$!
  as_member touch out
  for number in {1..24}; do
    as_member "${submitter[@]}" -N4 ./job >>out 2>"errors.$number" &
    pids+=($!)
    sleep 0.4
  done
  for pid in "${pids[@]}"; do wait "$pid" || die "$(cat out errors.*)"; done
  touch enough
  wait "$writer"
  grep ' address ' out | sort | uniq -c >seen
  expect_lines 24 '^ *4 [0-9]+ address ' seen
  expect_lines 24 '' seen
  (($(awk '{ print $NF }' seen | sort -u | wc -l) >= 3)) || die "the version hardly changed: $(<seen)"
}

newest_version() { vault kv get -format=json secret/nccl | jq .data.metadata.version; }

# put_and_sync sets `version` to a new one that counts.
put_and_sync() {
  version=$(($(newest_version) + 1))
  put_version "$version" "$@"
  sync_now
}

is_pending() { [[ $(squeue --noheader --jobs="$job" --format=%T) == PENDING ]]; }

case_requeue() {
  plain_script job <<END
echo ready
until [[ -e go\${SLURM_RESTART_COUNT-0} ]]; do sleep 0.2; done
srun ${RANK[*]} && echo done
[[ \${SLURM_RESTART_COUNT-} ]] || sleep 600
END
  put_and_sync
  submit sbatch -N4 --requeue job
  wait_for 240 grep -q ready "$out"
  put_and_sync
  touch go0 go1
  wait_for 240 grep -q 'done' "$out"
  expect_ranks 4 "$((version - 1))"
  scontrol requeue "$job"
  # Slurm would hold it back for two minutes.
  wait_for 60 is_pending
  sleep 2
  scontrol update JobId="$job" StartTime=now
  expect_end COMPLETED
  expect_ranks 4 "$version"
}

case_team_layer() {
  put_and_sync NCCL_ENV_LOCKED=NCCL_COMM_ID
  vault kv put secret/team NCCL_COMM_ID=127.0.0.1:1 UCX_NET_DEVICES=team MY_KEY=private >/dev/null
  vault policy write team - <<<'path "secret/data/team" { capabilities = ["read"] }' >/dev/null
  vault token create -policy=team -field=token | install -m 600 -o member /dev/stdin token
  plain_script job <<<"srun rank; srun apptainer exec --containall -B $PEERS,\$PWD/rank:/rank $IMAGE /rank"
  MEMBER_ENV=(VAULT_ADDR="$VAULT_ADDR" VAULT_CACERT="$VAULT_CACERT" NCCL_ENV_VAULT_TOKEN_FILE="$PWD/token")
  submit NCCL_ENV_VAULT_PATH=secret/team,secret/nccl sbatch -N4 job
  expect_end COMPLETED
  expect_lines 8 "^n. team address 127.0.0.1:$((20000 + version))\$" "$out"
  expect_requests '1 1 1 1'
  expect_equal "what the nodes read" "$(requests | cut -d ' ' -f 2 | sort -u)" secret/data/team
}

# expect_only_nccl_fails CAUSE
expect_only_nccl_fails() {
  interactively srun -N4 hostname
  expect_equal "the output of srun hostname" "$(sort "$out" | xargs)" 'n1 n2 n3 n4'
  interactively srun apptainer exec --containall "$IMAGE" hostname
  expect_lines 1 '' "$out"
  if as_member "${RANK[@]}" &>"$out"; then die "NCCL ran outside Slurm: $(<"$out")"; fi
  expect_text "cannot use the mirror at .*$1" "$out"
  plain_script job <<END
srun ${RANK[*]} || srun apptainer exec --containall -B $PEERS $IMAGE ${RANK[*]}
END
  submit sbatch -N4 job
  expect_end FAILED
  expect_lines 8 "cannot use the mirror at .*$1" "$out"
  expect_lines 0 '^address' "$out"
}

case_broken_mirror() {
  mv "$MIRROR" "$MIRROR.whole"
  expect_only_nccl_fails 'No such file'
  cp -a "$MIRROR.whole" "$MIRROR"
  sed -i s/127.0.0.1/127.0.0.2/ "$MIRROR"/versions/*
  expect_only_nccl_fails 'it is damaged'
  rm -r "$MIRROR"
  mv "$MIRROR.whole" "$MIRROR"
}

case_roll_back_and_turn_off() {
  follow_site 'Roll a version back'
  expect_text "^copied secret/nccl@$(newest_version), which counts from " followed
  nccl-vault show --reveal --nccl "${RANK[1]}" >before
  expect_lines 0 '127.0.0.1:20001' before
  interactively NCCL_ENV_VAULT_PINNED="secret/nccl@$(newest_version)" srun -N4 "${RANK[@]}"
  expect_ranks 4 1

  # A job that is running keeps its version.
  put_and_sync
  plain_script job <<<"echo ready; until [[ -e go ]]; do sleep 0.2; done; srun ${RANK[*]}"
  submit sbatch -N4 job
  wait_for 240 grep -q ready "$out"
  follow_site 'Turn it off'
  touch go
  expect_end COMPLETED
  expect_ranks 4 "$version"
  interactively srun -N4 sh -c 'env && exec "$@"' sh "${RANK[@]}"
  expect_ranks 4 1
  expect_lines 0 'NCCL_|ENV_VAULT' "$out"
}
