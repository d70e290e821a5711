description: The paper's three stages on OpenBookQA, after RACE
extends: openbookqa-cf-iae-aq

pretrain:
  train: race:train
