import copy
import multiprocessing
import pickle

import pytest
import torch
from loopback_hub import LoopbackHub

from stages import Pipeline

ASKED = ("What shut the mill?", ["fire", "flood", "storm"], "A flood shut the mill.")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda qa: pickle.loads(pickle.dumps(qa))])
@pytest.mark.parametrize("backend", ["torch", "int8"])
def test_a_used_pipeline_and_its_copy_agree(tiny_pipeline_dir, server, duplicate, backend):
    local = Pipeline.from_pretrained(tiny_pipeline_dir, backend=backend)
    for qa in (local, Pipeline.from_stages(eliminator=server.source, answerer=server.source)):
        result, twin = qa(*ASKED), duplicate(qa)
        again = twin(*ASKED)
        assert (again.answers, twin.fingerprint) == (result.answers, qa.fingerprint)
        # Copied weights lie otherwise in memory than mapped ones, which changes some processors' rounding.
        assert [o.scores for o in again.options] == [pytest.approx(o.scores) for o in result.options]
        assert (twin.eliminator.scorer is twin.answerer.scorer) == (qa is not local)


def test_a_model_from_the_hub_travels_without_its_weights(tiny_pipeline, tmp_path, monkeypatch):
    with LoopbackHub() as hub:
        hub.connect(monkeypatch, tmp_path)
        tiny_pipeline.push_to_hub("me/tiny")
        qa = Pipeline.from_pretrained("me/tiny")
    assert len(pickled := pickle.dumps(qa)) < 10_000
    assert pickle.loads(pickled)(*ASKED) == qa(*ASKED)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_answers_after_its_parent_used_several_threads(tiny_pipeline_dir):
    qa, threads = Pipeline.from_pretrained(tiny_pipeline_dir, backend="int8"), torch.get_num_threads()
    fork = multiprocessing.get_context("fork")
    answers = fork.Queue()

    def work():
        torch.ones(2**20).exp()  # large enough to be shared between threads
        return qa(*ASKED).answers

    child = fork.Process(target=lambda: answers.put(work()))
    torch.set_num_threads(2)
    try:
        expected = work()
        child.start()
        assert answers.get(timeout=60) == expected
    finally:
        torch.set_num_threads(threads)
        child.kill()
