"""The models that a manifest names."""

from stages.hub.manifest import Manifest, ModelReference
from stages.settings import ROLES


def named_models(manifest: Manifest) -> dict[str, ModelReference]:
    """By role, in the order in which they run; the filter's retrieval model is the "embedder"."""
    models = {"embedder": manifest.filter.embedder if manifest.filter else None}
    models |= {role: (entry := getattr(manifest, role)) and entry.model for role in ROLES}
    return {name: model for name, model in models.items() if model is not None}
