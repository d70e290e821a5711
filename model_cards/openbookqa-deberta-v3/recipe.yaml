# stages train model_cards/openbookqa-deberta-v3/recipe.yaml
name: openbookqa-deberta-v3
description: All three stages trained on OpenBookQA. MiniLM finds the facts, a small DeBERTa eliminates and DeBERTa-v3-base answers.

data:
  train: openbookqa:train
  held_out: openbookqa:dev

backend: auto
dropout: 0

filter:
  model: cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a
  max_examples: 16000
  lora: {rank: 8, dropout: 0}
  retriever: {embedder: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
  rule: {threshold: 0, max_facts: 4, token_budget: 224}
  fit: {weights: true}
  training: {learning_rate: 7.0e-4, per_device_train_batch_size: 32}

eliminator:
  model: cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24
  shared_context: true
  lora: {rank: 8, alpha: 32, dropout: 0}
  training: {learning_rate: 6.0e-4}

answerer:
  model: cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  shared_context: true
  lora: {rank: 8, alpha: 32, dropout: 0, top_layers: 9}
  fit: {weights: true}

training:
  learning_rate: 4.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 8
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.025
