#!/bin/bash
# Build on a Ray cluster: sbatch build.slurm SOURCE IMAGES. Submit it again to resume.
# The photos and the Hugging Face cache must be on storage that every node sees.
#SBATCH --nodes=4 --ntasks-per-node=1 --cpus-per-task=16 --gpus-per-node=1 --time=4:00:00
set -euo pipefail

head="$(hostname):6379"
ray start --head --port=6379 --num-cpus="$SLURM_CPUS_PER_TASK" --include-dashboard=false --disable-usage-stats
trap 'ray stop' EXIT
workers=$((SLURM_JOB_NUM_NODES - 1))
if ((workers)); then
  srun --nodes="$workers" --ntasks="$workers" --exclude="$(hostname)" \
    ray start --address="$head" --num-cpus="$SLURM_CPUS_PER_TASK" --block &
  sleep 30 # the build sizes its pool by the nodes that have joined
fi
vistpp build "$1" --images "$2" --ray "$head"
