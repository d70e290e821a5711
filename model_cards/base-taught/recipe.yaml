# python benchmarks/distillation/make_questions.py OPEN_DATA runs/base-questions
# stages train model_cards/base-taught/recipe.yaml
name: base-taught
description: The preset `base`, with one adapter on Flan-T5-base that `large` taught on open data.
license: cc-by-sa-4.0

teacher: {pipeline: large, weight: 0.6, temperature: 1}

data:
  train: runs/base-questions/squad.jsonl
  held_out: runs/base-questions/held-out.jsonl
  max_held_out: 48
  mix:
    - {train: runs/base-questions/onestopqa.jsonl, weight: 1.2}
    - {train: runs/base-questions/arc.jsonl, weight: 1.8}
    - {train: runs/base-questions/qasc.jsonl, weight: 1}
    - {train: runs/base-questions/blanks.jsonl, weight: 6, taught: false}
    - {train: runs/base-questions/logic.jsonl, weight: 1.2, taught: false}
    - {train: runs/base-questions/claims.jsonl, weight: 2, taught: false}

# The rules are those of `base`, but for select-one's `scale` and `match_weight`, chosen on the psychology book.
filter:
  reuse: large
  select_one: {max_facts: 3}

eliminator:
  model: google/flan-t5-base@7bcac572ce56db69c1ea7c8af255c5d7c9672fc2
  max_examples: 1840
  context_tokens: [96, 128, 128, 256]
  backend: auto
  dropout: 0
  lora: {rank: 8, alpha: 32, dropout: 0}
  select_all: {scale: 1, bias: 0, threshold: 0.06, min_options: 1}
  select_one:
    {scale: 0.8, short_blanks: true, match_weight: 6, threshold: 0.02, accept: 0.7, token_budget: 128,
     search_gap: 7, defers_logic: true}

answerer:
  same_model: true
  select_all: {scale: 1, bias: 0, threshold: 0.45, min_answers: 1, none_below: 0.3}
  select_one:
    scale: 0.9
    short_blanks: true
    match_weight: 6
    eliminator_weight: 0.4
    reverse_options: true
    passages: {best: 3, token_budget: 320}
    logic: {scale: 0.75, bias: -1.25, token_budget: 100, match_weight: 25, statement_bias: -1, eliminator_weight: 0.4}
    confidence: {scale: 0.96, bias: -0.72, support_weight: 0.3}

training:
  learning_rate: 4.0e-4
  num_train_epochs: 1
  per_device_train_batch_size: 8
  warmup_steps: 0.06
  train_sampling_strategy: group_by_length
  logging_steps: 0.05
