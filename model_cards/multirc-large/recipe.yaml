# stages train model_cards/multirc-large/first-round.yaml --use_cpu --bf16
# stages train model_cards/multirc-large/recipe.yaml
extends: first-round.yaml
name: multirc-large
description: Two families of model for MultiRC. Flan-T5-large settles the clear options, and DeBERTa-v3-large joins it on the others.

answerer:
  max_examples: 3200
  evidence_tokens: [48, 64, 64, 176]
  lora: {start_from: runs/multirc-large-first/answerer}

training:
  learning_rate: 2.5e-4
  data_seed: 2
