# It is trained in two rounds, and the second goes on from the first:
# stages train model_cards/multirc-large/recipe.yaml --use_cpu --bf16 --output_dir runs/multirc-large-first
# stages train model_cards/multirc-large/recipe.yaml --answerer.lora.start_from runs/multirc-large-first/answerer \
#     --answerer.max_examples 3200 --answerer.evidence_tokens "[48, 64, 64, 176]" --learning_rate 2.5e-4 --data_seed 2
name: multirc-large
description: Two families of model for MultiRC. Flan-T5-large settles the clear options, and DeBERTa-v3-large joins it on the others.

data:
  train: multirc:train
  held_out: 0.06
  max_held_out: 64

filter:
  reuse: large-v1

# Flan-T5 learnt from MultiRC's training split, so a fit on held-out passages would trust it too much.
# Its rule, and its share in the answer, are fixed instead.
eliminator:
  reuse: large-v1
  reuse_role: answerer
  select_all: {scale: 1, bias: 0, threshold: 0.07, accept: 0.93, min_options: 1}

answerer:
  model: cross-encoder/nli-deberta-v3-large@bab4bc7178836f731dcfd18c06ca9def0a137712
  max_examples: 2800
  evidence_tokens: [64, 96, 208]
  backend: auto
  dropout: 0
  lora: {rank: 8, alpha: 32, dropout: 0, top_layers: 12}
  select_all: {scale: 1, bias: 0, min_answers: 1, eliminator_weight: 0.5, threshold: 0.5}

training:
  learning_rate: 3.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 8
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.05
