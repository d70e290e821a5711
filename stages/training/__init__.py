"""Trains the stages: three Trainer scripts, the command that chains them, and what they share."""
