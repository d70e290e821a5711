# stages train model_cards/openbookqa-large/first-round.yaml --use_cpu --bf16
# stages train model_cards/openbookqa-large/recipe.yaml
extends: first-round.yaml
name: openbookqa-large
description: Two families of model for OpenBookQA. MiniLM finds the facts, Flan-T5-large eliminates and DeBERTa-v3-large answers.

answerer:
  max_examples: 1200
  context_tokens: [32, 48, 80]
  lora: {start_from: runs/openbookqa-large-first/answerer}

training:
  learning_rate: 2.5e-4
  data_seed: 2
