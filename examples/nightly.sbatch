#!/usr/bin/env bash
# One night's campaign as a Slurm job array, and the job that joins its shards:
#
#   job=$(sbatch --parsable examples/nightly.sbatch --backend inductor --time 7h)
#   sbatch --dependency="afterany:$job" --wrap "conformance merge shards/$job/* --out nightly"
#
# The arguments go to `conformance fuzz`. $CONFORMANCE names the program if it is not on PATH.
#SBATCH --job-name=conformance
#SBATCH --array=0-15
#SBATCH --cpus-per-task=2
#SBATCH --time=08:00:00
#SBATCH --requeue
set -euo pipefail

# The shard comes from the array's variables. A task that is requeued continues in its folder.
"${CONFORMANCE:-conformance}" fuzz --seed "$SLURM_ARRAY_JOB_ID" \
  --out "shards/$SLURM_ARRAY_JOB_ID/$SLURM_ARRAY_TASK_ID" "$@" || (($? == 1))
