description: The paper's context filter and answerer on MultiRC
extends: multirc-baseline

filter:
  fit: {point: precision, precision: 0.8}
