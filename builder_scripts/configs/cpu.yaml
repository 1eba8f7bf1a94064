# Two processes on one machine without a GPU. accelerate starts several processes by itself only under this type;
# the trainer then finds no GPU and joins them over gloo.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_processes: 2
main_process_port: 0
gpu_ids: all
mixed_precision: "no"
