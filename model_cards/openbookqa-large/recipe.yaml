# It is trained in two rounds, and the second goes on from the first:
# stages train model_cards/openbookqa-large/recipe.yaml --use_cpu --bf16 --output_dir runs/openbookqa-large-first
# stages train model_cards/openbookqa-large/recipe.yaml --answerer.lora.start_from runs/openbookqa-large-first/answerer \
#     --answerer.max_examples 1200 --answerer.context_tokens "[32, 48, 80]" --learning_rate 2.5e-4 --data_seed 2
name: openbookqa-large
description: Two families of model for OpenBookQA. MiniLM finds the facts, Flan-T5-large eliminates and DeBERTa-v3-large answers.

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
