# stages train model_cards/multirc-fast/recipe.yaml
name: multirc-fast
description: A small DeBERTa that reads a passage once for all options, trained on MultiRC for speed on a CPU.

data:
  train: multirc:train
  held_out: 0.06

filter:
  reuse: base-v1
  select_all: {lexical_passages: true, token_budget: 128}

answerer:
  model: cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24
  shared_context: true
  evidence_tokens: 128
  backend: auto
  dropout: 0
  lora: {rank: 16, dropout: 0}
  select_all: {min_answers: 1}

training:
  learning_rate: 7.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.025
