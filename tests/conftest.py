import os
from pathlib import Path

import pytest

# Tiny models gain nothing from more threads, and tests that start processes would fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The slow tests of training go first, so that no core is left idle at the end."""
    items.sort(key=lambda item: item.path.parent.name != "training")


@pytest.fixture(autouse=True)
def one_environment(monkeypatch):
    """`Dataset.map` in several processes leaves a copy in place of `os.environ`, which rich never sees."""
    monkeypatch.setattr(os, "environ", os.environ)


@pytest.fixture(scope="session")
def tiny_pipeline():
    import tiny_models

    return tiny_models.tiny_pipeline()


@pytest.fixture(scope="session")
def tiny_pipeline_dir(tiny_pipeline, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-pipeline")
    tiny_pipeline.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("STAGES_DATA_DIR")
    if not folder:
        pytest.skip("STAGES_DATA_DIR does not name the real data sets")
    return Path(folder)
