description: The paper's three stages on OpenBookQA
extends: openbookqa-cf-aq

eliminator:
  select_one: {drop: 2}
