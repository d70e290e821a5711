"""Real processes: killed, interrupted, out of disk, and two at once under accelerate."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from command_tools import decisions, figures, quiz_rows, read_rows, write_rows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals and the lo interface")
OUT = Path("out.jsonl")


def lines_written():
    return OUT.read_bytes().count(b"\n") if OUT.exists() else 0


def wait_for_a_new_line(process):
    before, deadline = lines_written(), time.monotonic() + 300
    while lines_written() <= before:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_job_survives_a_full_disk_a_kill_and_ctrl_c(stages, model):
    import resource

    count = 400
    command = ["answer", write_rows(Path("quiz.jsonl"), quiz_rows(count)), model, "--output", OUT, "--resume"]

    def start(prepare=None):
        return subprocess.Popen(
            [sys.executable, "-m", "stages", *command], stderr=subprocess.PIPE, text=True, preexec_fn=prepare
        )

    def ends_plainly(process):
        error = process.communicate(timeout=300)[1]
        return process.returncode == 1 and "--resume" in error and "Traceback" not in error

    with start(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))) as full:
        assert ends_plainly(full)
    assert OUT.stat().st_size == 50_000

    with start() as killed:
        try:
            wait_for_a_new_line(killed)
            killed.send_signal(signal.SIGSTOP)
            assert "another run is writing" in stages(*command, status=2).err
        finally:
            killed.kill()

    # A shell's background jobs inherit an ignored SIGINT.
    with start(lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as interrupted:
        wait_for_a_new_line(interrupted)
        interrupted.send_signal(signal.SIGINT)
        assert ends_plainly(interrupted)
    assert lines_written() < count

    stages(*command)
    assert [row["id"] for row in read_rows(OUT)] == [f"q{number}" for number in range(count)]


def test_two_processes_resume_a_prime_number_of_questions(stages, model):
    command = ["evaluate", write_rows(Path("quiz.jsonl"), quiz_rows(29)), model, "--json"]
    alone = stages(*command, "--output", "alone.jsonl").out
    stages(*command, "--output", OUT, "--limit", 6)
    begun = OUT.read_bytes()

    launch = (
        "--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port 0"
    )
    shared = subprocess.check_output(
        [
            sys.executable,
            "-m",
            "accelerate.commands.launch",
            *launch.split(),
            "-m",
            "stages",
            *command,
            "--output",
            OUT,
            "--resume",
        ],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        text=True,
        timeout=600,
    )
    assert "2 processes" in json.loads(shared)["run"]["hardware"]
    assert figures(shared) == figures(alone)
    assert OUT.read_bytes().startswith(begun)
    assert decisions(OUT) == decisions(Path("alone.jsonl"))
