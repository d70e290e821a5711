"""Writes the card and manifest of each preset to its folder here: python model_cards/update.py"""

from pathlib import Path

from stages.hub.cards import render_card
from stages.hub.manifest import MANIFEST_NAME, read_manifest
from stages.hub.sources import PRESET_FOLDER, preset_names


def preset_files(name: str) -> dict[str, str]:
    manifest = PRESET_FOLDER / name / MANIFEST_NAME
    card = render_card(read_manifest(manifest), manifest.parent, source=name)
    return {MANIFEST_NAME: manifest.read_text(encoding="utf-8"), "README.md": card}


if __name__ == "__main__":
    for name in preset_names():
        folder = Path(__file__).with_name(name)
        folder.mkdir(exist_ok=True)
        for file, text in preset_files(name).items():
            (folder / file).write_text(text, encoding="utf-8", newline="\n")
