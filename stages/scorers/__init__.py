"""Models that turn (context, question, candidates) into a logit per candidate."""
