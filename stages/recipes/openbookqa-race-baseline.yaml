description: A control that the paper lacks, its OpenBookQA baseline after RACE
extends: openbookqa-baseline

pretrain:
  train: race:train
