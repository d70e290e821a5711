# accelerate launch --config_file configs/multi_gpu.yaml [--num_processes N] train.py RECIPE
# One process for each GPU of one machine. Add --bf16 after the recipe on cards that have it.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
gpu_ids: all
machine_rank: 0
mixed_precision: "no"
num_machines: 1
num_processes: 2
rdzv_backend: static
same_network: true
use_cpu: false
