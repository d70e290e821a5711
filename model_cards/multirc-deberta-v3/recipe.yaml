# stages train model_cards/multirc-deberta-v3/recipe.yaml --use_cpu --bf16
name: multirc-deberta-v3
description: All three stages trained on MultiRC. MiniLM filters, a small DeBERTa eliminates and DeBERTa-v3-base answers.

data:
  train: multirc:train
  held_out: 0.06

backend: auto
dropout: 0

filter:
  model: cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a
  max_examples: 20000
  lora: {rank: 8, dropout: 0}
  retriever: {embedder: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
  rule: {threshold: 0, token_budget: 288}
  fit: {weights: true}
  training: {learning_rate: 7.0e-4, per_device_train_batch_size: 32}

eliminator:
  reuse: model_cards/multirc-fast
  reuse_role: answerer

answerer:
  model: cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  shared_context: true
  evidence_tokens: 128
  lora: {rank: 8, alpha: 32, dropout: 0, top_layers: 9}
  select_all: {min_answers: 1}
  fit: {weights: true}

training:
  learning_rate: 4.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 4
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.025
