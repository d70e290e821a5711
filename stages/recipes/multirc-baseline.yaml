description: "The paper's MultiRC baseline: one model reads the whole passage"

data:
  train: multirc:train
  held_out: 0.1
  report: multirc:dev

model: google-bert/bert-base-uncased
answerer: {}

training:
  learning_rate: 2.0e-5
  num_train_epochs: 3
  per_device_train_batch_size: 32
  warmup_steps: 0.1
  weight_decay: 0.01
