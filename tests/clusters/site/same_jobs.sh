# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154
# Users' jobs whose output must be the same under a plain nccl.conf and under the site.

SAME_JOBS=(plain defaults own_values export_none vendors_plugin cpu_only_mpi
  apptainer:{,--cleanenv,--writable} submitted_from_container)
SHOWN_NAMES=(NCCL_{DEBUG,IB_TIMEOUT,IB_GID_INDEX,SOCKET_IFNAME,COMM_ID,GRAPH_FILE} UCX_TLS)

# write_rank FILE PEER [NAME...] writes a program that starts that NCCL. It prints one line: the node,
# all that NCCL printed, and each name's value for NCCL and for getenv.
write_rank() {
  printf '#!/bin/sh\necho $(hostname) $(%s 2>&1)\n' "$NCCL_HOST $PEERS/$2/lib/libnccl.so.2 ${*:3}" >"$1"
  chmod 755 "$1"
}

# plain_script FILE takes its lines from stdin. In them, `old` and `new` are ranks of the two NCCLs.
plain_script() {
  write_rank old nccl-old "${SHOWN_NAMES[@]}"
  write_rank new nccl-v2 "${SHOWN_NAMES[@]}"
  printf '#!/bin/bash\nPATH=%q:$PATH\n%s\n' "$PWD:$PEERS/apptainer/bin" "$(cat)" >"$1"
  chmod 755 "$1"
}

# both_ranks [WORD...] prints the lines of a script that put these words before a rank of each NCCL.
both_ranks() { printf 'srun --quiet %s "$PWD/%s"\n' "$*" old "$*" new; }

# Each job_NAME writes the script, and may set `submitter`. `shows` is a pattern that 8 of the lines
# must match, so that equal outputs are not equal failures.
job_plain() {
  plain_script job < <(both_ranks)
  shows='result 0 address .* NCCL_IB_TIMEOUT 22 22 .* UCX_TLS rc rc$'
}

job_defaults() {
  plain_script job <<END
export NCCL_IB_TIMEOUT=\${NCCL_IB_TIMEOUT:-19}
$(both_ranks "python3 -c 'import os, sys; os.environ.setdefault(\"UCX_TLS\", \"tcp\"); os.execv(sys.argv[1], sys.argv[1:])'")
END
  shows='NCCL_IB_TIMEOUT 19 19 .* UCX_TLS tcp tcp$'
}

# NCCL 2.27 finds the home in the user database. One of the user's values equals the site's.
job_own_values() {
  printf '%s\n' NCCL_IB_GID_INDEX=5 NCCL_COMM_ID=127.0.0.1:20001 UCX_TLS=rc >"$OTHER_HOME/.nccl.conf"
  chmod 777 .
  plain_script job < <(both_ranks)
  submitter=(HOME="$OTHER_HOME" NCCL_IB_TIMEOUT=22 sbatch)
  MEMBER_ID=$OTHER_ID
  shows='address 127.0.0.1:20001 .* NCCL_IB_GID_INDEX 5 5 '
}

job_export_none() {
  job_plain
  submitter=(sbatch --export=NONE)
}

job_vendors_plugin() {
  job_plain
  submitter=(NCCL_ENV_PLUGIN="$OTHER_PLUGIN" sbatch)
}

# The site's UCX_TLS would abort it, as its first run shows.
job_cpu_only_mpi() {
  plain_script job <<'END'
run=(mpirun --bind-to none --mca rtc ^hwloc --mca orte_tmpdir_base "$PWD" --mca pml ucx --mca pml_ucx_tls any
  --mca pml_ucx_devices any /run/rig/mpi-host libmpi.so.40 /usr/bin/printenv OMPI_COMM_WORLD_RANK)
! UCX_TLS=rc "${run[@]}" &>aborted && "${run[@]}"
END
  submitter=(sbatch --ntasks-per-node=2)
  shows='^[0-7]$'
}

# job_apptainer OPTION
job_apptainer() {
  plain_script job <<END
export SINGULARITY_BINDPATH=$PEERS,\$PWD:/data
for rank in old new; do srun --quiet apptainer --silent exec $1 --no-mount cwd,home $IMAGE /data/\$rank; done
END
  shows='result 0 address .* NCCL_IB_TIMEOUT 22 22 '
}

# The image has no Slurm, so the step is started outside with the container's variables.
job_submitted_from_container() {
  plain_script job <<END
mapfile -d '' inside < <(apptainer --silent exec $IMAGE printenv --null)
for rank in old new; do
  env -i "\${inside[@]}" PATH="\$PATH" srun --quiet apptainer --silent exec -B "$PEERS,\$PWD:/data" $IMAGE /data/\$rank
done
END
  shows='result 0 address .* NCCL_IB_TIMEOUT 22 22 '
}

# same_job file|site:NAME[:OPTION] runs it, and under the site compares its output.
case_same_job() {
  local under name option submitter=(sbatch) shows
  IFS=: read -r under name option <<<"$1"
  "job_$name" "$option"
  submit "${submitter[@]}" -N4 job
  expect_end COMPLETED
  expect_lines 8 "$shows" "$out"
  sort "$out" >"$STATE/$under.$name$option"
  [[ $under == file ]] || diff "$STATE"/{file,site}".$name$option" || die "the output differs"
}
