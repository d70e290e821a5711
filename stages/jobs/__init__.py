"""Long runs of a pipeline: written as they go, resumed after a stop, shared between processes."""
