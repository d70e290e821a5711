"""Pipelines on disk and on the Hub: the manifest, loading, saving, cards and uploads."""
