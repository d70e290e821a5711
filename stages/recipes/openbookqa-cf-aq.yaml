description: The paper's context filter and answerer on OpenBookQA
extends: openbookqa-baseline

data:
  closed_book: false

# TF-IDF picks 15 facts, and the filter of the MultiRC rows keeps its best 6.
# If that filter is trained already, add `--filter runs/multirc-cf-aq`.
filter:
  data:
    train: multirc:train
    held_out: 0.1
  retriever: {size: 15}
  fit: {point: precision, precision: 0.8}
  select_one: {threshold: 0, max_facts: 6}
  training:
    per_device_train_batch_size: 32
