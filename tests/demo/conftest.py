import tempfile

import pytest

from stages import Pipeline
from stages.demo.offer import Offer
from stages.demo.server import running


@pytest.fixture(scope="module")
def server_temp(tmp_path_factory):
    """Where the server puts its temporary files."""
    return tmp_path_factory.mktemp("server-temp")


@pytest.fixture(scope="module")
def app(tiny_pipeline, server_temp):
    offer = Offer({"tiny": tiny_pipeline, "answerer alone": Pipeline(answerer=tiny_pipeline.answerer)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(server_temp))
        with running(offer, "127.0.0.1", None) as app:
            yield app
