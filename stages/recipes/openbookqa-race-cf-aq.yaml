description: The paper's context filter and answerer on OpenBookQA, after RACE
extends: openbookqa-cf-aq

pretrain:
  train: race:train
