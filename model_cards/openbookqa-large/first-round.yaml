# The first round of training. recipe.yaml has the commands, and the second round.
name: openbookqa-large-first

data:
  train: openbookqa:train
  held_out: openbookqa:dev

filter:
  reuse: model_cards/openbookqa-deberta-v3

eliminator:
  reuse: large-v1
  reuse_role: answerer
  fit: {spare: 0.97}

answerer:
  model: cross-encoder/nli-deberta-v3-large@bab4bc7178836f731dcfd18c06ca9def0a137712
  max_examples: 1800
  backend: auto
  dropout: 0
  lora: {rank: 8, alpha: 32, dropout: 0, top_layers: 12}
  fit: {weights: true}

training:
  learning_rate: 3.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 6
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.05
