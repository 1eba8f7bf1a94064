# The paper trains with DeepSpeed (pip install deepspeed). ZeRO-2 shards the optimiser and the gradients.
compute_environment: LOCAL_MACHINE
distributed_type: DEEPSPEED
num_processes: 8
mixed_precision: bf16
deepspeed_config:
  zero_stage: 2
  gradient_accumulation_steps: auto
  gradient_clipping: 1.0
  offload_optimizer_device: none
  zero3_init_flag: false
