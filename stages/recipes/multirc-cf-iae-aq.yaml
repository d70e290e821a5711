description: The paper's three stages on MultiRC
extends: multirc-cf-aq

eliminator:
  fit: {spare: 0.98}
