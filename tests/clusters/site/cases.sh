# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154
# The steps of docs/site.md, and what a site gives beyond its file.

# interactively COMMAND... sets `out`.
interactively() {
  out=$PWD/out
  as_member "$@" &>"$out" || die "$(<"$out")"
}

# expect_own_values COUNT says that so many ranks on each node had the value of that kind of node.
expect_own_values() {
  local node
  for node in 1 2 3 4; do expect_lines "$1" "^n$node .* address 127.0.0.1:${PORTS[node]} " "$out"; done
}

case_five_steps() {
  plain_script job <<<''
  at_desk cp -- "$ROOT"/dist/nccl-env-vault_*_"$(dpkg --print-architecture)".deb .
  follow_site '1. '
  follow_site '1. ' 1 2 3 4
  for step in 2 3 4; do follow_site "$step. "; done
  interactively srun -N4 ./new
  expect_own_values 1
  expect_equal "the owners of the mirror" "$(find "$MIRROR" -printf '%u\n' | sort -u)" nccl-vault
  [[ -L /etc/systemd/system/timers.target.wants/nccl-vault-sync.timer ]] || die "the timer is off"

  follow_site '5. ' 1 2 3 4
  in_node 3 test -L /etc/systemd/system/timers.target.wants/nccl-vault-refresh.timer || die "the timer is off"
  expect_equal "the fallback of an A100" "$(in_node 3 grep ^NCCL_IB /etc/nccl.conf | xargs)" \
    'NCCL_IB_GID_INDEX=3 NCCL_IB_TIMEOUT=22'
  follow_site 'Try it'

  in_node 1 cat /etc/nccl.conf >before
  LC_ALL=C.UTF-8 follow_site 'Let Ansible' 1
  refresh 1
  expect_equal "the first setting" "$(in_node 1 grep -m 1 = /etc/nccl.conf)" NCCL_ENV_VAULT_COMPARE=stop
  in_node 1 tail -n +4 /etc/nccl.conf | diff before - || die "Ansible and refresh do not get along"
  follow_containers
}

# The nodes have had the first of the lines for Apptainer all along.
follow_containers() {
  for node in 1 2 3 4; do
    in_node "$node" sh -c 'lines=$(grep -vx "bind path = /etc/nccl.conf" "$0") && echo "$lines" >"$0"' "$APPTAINER_CONF"
  done
  follow_site Containers 1 2 3 4
}

case_tags_and_locks() {
  SHOWN_NAMES=(NCCL_IB_TC NCCL_CROSS_NIC NCCL_IB_SL)
  plain_script job < <(both_ranks)
  submit NCCL_IB_SL=3 sbatch -N2 --partition=trial --account=lab job
  expect_end COMPLETED
  expect_lines 2 'version 23203 .* NCCL_IB_TC 1 1 NCCL_CROSS_NIC 1 1 NCCL_IB_SL - -$' "$out"
  expect_lines 2 'version 22703 .* NCCL_IB_TC - - NCCL_CROSS_NIC - - NCCL_IB_SL 3 3$' "$out"
}

# The rows of the page's table, and what --cleanenv takes away.
case_containers() {
  SHOWN_NAMES=(NCCL_IB_TIMEOUT NCCL_IB_TC)
  plain_script job <<END
for option in '--no-mount bind-paths' '--no-mount /usr/lib/libnccl-env-vault.so' '' --cleanenv --containall; do
  apptainer --silent exec \$option -B "$PEERS,\$PWD:/data" --env NCCL_SOCKET_IFNAME=lo $IMAGE /data/new
done
END
  submit sbatch --partition=trial job
  expect_end COMPLETED
  expect_equal "the values" "$(awk '{ printf "%s,%s ", $(NF - 4), $(NF - 1) }' "$out")" '-,- 22,- 22,1 22,- -,- '
}

case_heterogeneous() {
  SHOWN_NAMES=(NCCL_IB_TC)
  plain_script job <<<'srun new : new; srun --het-group=0 new >first; srun --het-group=1 new >second'
  sleep 6 # A version that is newer could differ between the components.
  submit sbatch -p trial -w n1 : -p all -w 'n[2-4]' -N3 job
  expect_end COMPLETED
  expect_own_values 1
  expect_lines 1 ' NCCL_IB_TC 1 1$' first
  expect_lines 3 ' NCCL_IB_TC - -$' second
}

case_mpirun() {
  plain_script job <<<'umask 077; mpirun --bind-to none --mca rtc ^hwloc --mca orte_tmpdir_base "$PWD" "$PWD/new"'
  submit NCCL_COMM_ID=127.0.0.1:20001 sbatch -N4 --ntasks-per-node=2 job
  expect_end COMPLETED
  expect_alike 8 "$RECORDS"
  setpriv --reuid nobody --regid operators --clear-groups nccl-vault explain "$RECORDS" --job "$job" >explained ||
    die "an operator cannot read the records: $(<explained)"
}

traces() { find /run/shm /shared "$MEMBER_HOME/.local" -mindepth 2 -printf '%p %s\n' 2>/dev/null | sort; }

# It must not even look at a home, the mirror or the records.
case_no_nccl() {
  traces >before || true
  interactively srun -N4 env
  expect_lines 0 'NCCL_|UCX_|ENV_VAULT|APPTAINER' "$out"
  traces >after || true
  diff before after || die "the job left a file"
  hang "$OTHER_HOME"
  hang /shared
  interactively HOME="$OTHER_HOME" timeout 20 srun -N4 hostname
  revive /shared
  revive "$OTHER_HOME"
  expect_equal "the output of srun hostname" "$(sort "$out" | xargs)" 'n1 n2 n3 n4'
}

case_unknown_kind_of_node() {
  give_gpu 4 'NVIDIA GB300'
  if in_node 4 nccl-vault check --strict &>checked; then die "check passed: $(<checked)"; fi
  expect_text '^finding +gpu "NVIDIA GB300" matches none .*\[unmatched-node\]$' checked
  give_gpu 4 "${GPUS[4]}"
}

case_team_layer() {
  vault kv put secret/team NCCL_IB_TIMEOUT=11 NCCL_IB_SL=1 MY_KEY=private >/dev/null
  vault policy write team - <<<'path "secret/data/team" { capabilities = ["read"] }' >/dev/null
  vault token create -policy=team -field=token | install -m 600 -o member /dev/stdin token
  expect_equal "the nodes' requests to Vault so far" "$(requests)" ''
  SHOWN_NAMES=(NCCL_IB_TIMEOUT NCCL_IB_SL MY_KEY)
  plain_script job <<<'srun new'
  MEMBER_ENV=(VAULT_ADDR="$VAULT_ADDR" VAULT_CACERT="$VAULT_CACERT" NCCL_ENV_VAULT_TOKEN_FILE="$PWD/token")
  submit NCCL_ENV_VAULT_PATH=secret/team,secret/nccl sbatch -N4 job
  expect_end COMPLETED
  expect_lines 4 ' NCCL_IB_TIMEOUT 11 11 NCCL_IB_SL - - MY_KEY private -$' "$out"
  expect_equal "what the nodes read" "$(requests | cut -d ' ' -f 2 | sort -u)" secret/data/team
}

# expect_fallback CAUSE
expect_fallback() {
  interactively srun -N4 ./new
  expect_own_values 1
  expect_lines 4 "cannot use the mirror at .*$1.*, using the fallback of secret/nccl@2 " "$out"
  in_node 1 cat /etc/nccl.conf >before
  if refresh 1 2>refused; then die "refresh passed"; fi
  in_node 1 cat /etc/nccl.conf | diff before - || die "refresh changed the file"
}

case_broken_mirror() {
  plain_script job <<<''
  mv "$MIRROR" "$MIRROR.whole"
  expect_fallback 'No such file'
  interactively srun -N4 apptainer --silent exec -B "$PEERS,$PWD:/data" "$IMAGE" /data/new
  expect_own_values 1
  cp -a "$MIRROR.whole" "$MIRROR"
  sed -i s/127.0.0.1/127.0.0.2/ "$MIRROR"/versions/*
  expect_fallback 'it is damaged'
  rm -r "$MIRROR"
  mv "$MIRROR.whole" "$MIRROR"
}

# The change alters one name, removes one and adds one. Two nodes have it in their fallback.
case_change_during_jobs() {
  local earlier
  SHOWN_NAMES=(NCCL_IB_TIMEOUT NCCL_IB_TC NCCL_CROSS_NIC)
  plain_script job <<<'echo ready; until [[ -e go ]]; do sleep 0.2; done; srun new'
  put_and_sync NCCL_IB_TIMEOUT=10 NCCL_IB_TC=1
  refresh 1 2 3 4
  submit sbatch -N4 job
  wait_for 240 grep -q ready "$out"
  earlier=$job
  put_and_sync NCCL_IB_TIMEOUT=20 NCCL_CROSS_NIC=1
  refresh 1 2
  touch go
  submit sbatch -N4 job
  expect_end COMPLETED
  expect_lines 4 ":$((20000 + version)) NCCL_IB_TIMEOUT 20 20 NCCL_IB_TC - - NCCL_CROSS_NIC 1 1\$" "$out"
  job=$earlier out=slurm-$earlier.out
  expect_end COMPLETED
  expect_lines 4 ":$((20000 + version - 1)) NCCL_IB_TIMEOUT 10 10 NCCL_IB_TC 1 1 NCCL_CROSS_NIC - -\$" "$out"
}

# Each job starts its nodes a second apart, while versions come and the fallbacks follow them.
case_versions_in_a_loop() {
  local version next number pid pids=() writer
  plain_script job <<END
for node in 1 2 3 4; do
  echo "\$SLURM_JOB_ID \$(srun -N1 -n1 -w n\$node ${RANK[*]} | tail -n 1)"
  sleep 1
done
END
  put_and_sync
  (
    for ((next = version + 1; ; ++next)); do
      put_version "$next"
      sync_with_delay 3s
      refresh 1 2 3 4
      [[ ! -e enough ]] || exit 0
      sleep 0.3
    done
  ) &
  writer=$!
  as_member touch out
  for number in {1..24}; do
    as_member salloc -N4 ./job >>out 2>"errors.$number" &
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

case_roll_back_and_turn_off() {
  local cron
  : >"$DESK/followed"
  follow_site 'Roll a version back'
  expect_text '^[A-Za-z]+ +job [0-9]+ +member +20.* secret/nccl@2 ' "$DESK/followed"
  expect_text "^copied secret/nccl@$(newest_version), which counts from " "$DESK/followed"

  as_member touch -d '91 days ago' "$RECORDS/old.jsonl"
  read -r _ user cron </etc/cron.d/nccl-records
  setpriv --reuid "$user" --regid "$user" --clear-groups env -C / sh -c "$cron"
  [[ ! -e $RECORDS/old.jsonl && $(ls "$RECORDS") ]] || die "the records were not pruned as the page says"

  # A running job keeps its own values.
  plain_script job <<<'echo ready; until [[ -e go ]]; do sleep 0.2; done; srun new'
  submit NCCL_IB_TIMEOUT=5 sbatch -N4 job
  wait_for 240 grep -q ready "$out"
  follow_site 'Turn it off' 1 2 3 4
  touch go
  expect_end COMPLETED
  expect_own_values 1
  expect_lines 4 ' NCCL_IB_TIMEOUT 5 5 ' "$out"
}
