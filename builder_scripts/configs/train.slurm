#!/bin/bash
# The paper's training on one node: sbatch train.slurm CONFIG.yaml OUT. Submit it again to resume.
#SBATCH --nodes=1 --gpus-per-node=8 --cpus-per-task=48 --mem=0 --time=24:00:00
set -euo pipefail

accelerate launch --config_file "$1" --num_processes "$SLURM_GPUS_ON_NODE" -m builder_scripts.cli train "$2"
