"""Model cards, written from what the manifest records."""

from pathlib import Path

from stages.hub.manifest import Manifest

CURVES_NAME = "curves.png"


def render_card(manifest: Manifest, folder: Path) -> str:
    return "---\nlibrary_name: qa-stages\n---\n\n# A QA Stages pipeline\n"
