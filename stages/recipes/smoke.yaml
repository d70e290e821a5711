description: Tiny models on the bundled examples, to check that training works here
license: apache-2.0

data:
  train: ../examples/training.jsonl
  held_out: 0.25

model: tiny
filter: {}
eliminator: {}
answerer: {}

training:
  learning_rate: 2.0e-3
  max_steps: 100
  warmup_steps: 10
  per_device_train_batch_size: 16
  save_steps: 50
  logging_steps: 10
