#!/usr/bin/env bash
# One night's campaign as a Slurm job array, and the job that joins its shards:
#
#   IFS=';' read -r job cluster < <(sbatch --parsable examples/nightly.sbatch --backend inductor --time 7h)
#   sbatch ${cluster:+--clusters="$cluster"} --dependency="afterany:$job" --mem=4G \
#     --wrap "${CONFORMANCE:-conformance} merge shards/$job/* --out nightly"
#
# The arguments go to `conformance fuzz`. $CONFORMANCE names the program if it is not on PATH.
# Each core runs a worker, which may grow to --memory (4G), and a judge beside it.
#SBATCH --job-name=conformance
#SBATCH --array=0-15
#SBATCH --cpus-per-task=2
#SBATCH --mem=12G
#SBATCH --time=08:00:00
#SBATCH --requeue
set -euo pipefail

# The shard and the number of jobs come from Slurm's variables. A task that is requeued continues in
# its folder.
"${CONFORMANCE:-conformance}" fuzz --seed "$SLURM_ARRAY_JOB_ID" \
  --out "shards/$SLURM_ARRAY_JOB_ID/$SLURM_ARRAY_TASK_ID" "$@" || (($? == 1))
