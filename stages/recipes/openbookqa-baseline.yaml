description: "The paper's OpenBookQA baseline: one model, closed book"

data:
  train: openbookqa:train
  held_out: openbookqa:dev
  report: openbookqa:test
  closed_book: true

model: google-bert/bert-base-uncased
answerer: {}

training:
  learning_rate: 2.0e-5
  num_train_epochs: 3
  per_device_train_batch_size: 16
  warmup_steps: 0.1
  weight_decay: 0.01
