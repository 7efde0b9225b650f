import subprocess
import sys

import numpy as np
import torch
from makers import free_port
from test_training import flags, weights

import leafscout


def test_two_processes_learn_what_one_does(cli, colours, tmp_path):
    """With no batch norm or random views, two half batches give the gradient of the whole."""
    arguments = ["train", "ldamnet", colours, "--epochs", "2", *flags("ldamnet", augment="none")]
    cli(*arguments, "--out", tmp_path / "one")
    port = str(free_port())
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += ["--master-addr", "127.0.0.1", "--master-port", port, "-m", "leafscout"]
    done = subprocess.run(
        [*launch, *arguments, "--out", tmp_path / "two"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("epoch 2,") == 1
    one, two = (
        np.genfromtxt(tmp_path / run / "history.csv", delimiter=",", names=True)["train_loss"]
        for run in ("one", "two")
    )
    np.testing.assert_allclose(two, one, rtol=0.01)
    head = [list(weights(tmp_path / run).values())[-2] for run in ("one", "two")]
    torch.testing.assert_close(*head, rtol=0, atol=5e-4)
    assert leafscout.load(tmp_path / "two" / "model.onnx").spec.labels == ("blue", "green", "red")
