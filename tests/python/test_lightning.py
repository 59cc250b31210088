"""Lightning's Trainer takes a loader as it is."""

import json
import socket
import subprocess
import sys

import pytest

import opdock as od

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

QUIET = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}


@pytest.fixture(scope="module")
def lightning(torch):
    return pytest.importorskip("lightning", reason="Lightning comes with ./dev test --all")


@pytest.fixture
def fit(lightning, torch, tmp_path):
    """Trains to the end of three epochs, and returns the steps' pixels and the last weights."""

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight, self.seen = torch.nn.Parameter(torch.zeros(1)), []

        def training_step(self, batch):
            self.seen.append(batch[0].numpy().tobytes())
            return (self.weight - batch[0].mean()).square().sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    def run(loader, resume=None, limit=None, **saving):
        saver = lightning.pytorch.callbacks.ModelCheckpoint(
            tmp_path, "{step}", save_top_k=-1 if saving else 0, **saving
        )
        options = {"max_epochs": 3, "callbacks": [saver], "limit_train_batches": limit}
        model, path = Model(), resume and tmp_path / f"step={resume}.ckpt"
        lightning.Trainer(accelerator="cpu", **options, **QUIET).fit(model, loader, ckpt_path=path)
        return model.seen, model.weight.item()

    return run


@pytest.mark.parametrize(
    ("kind", "limit", "saving", "steps"),
    [
        ("folder", None, {"every_n_epochs": 1}, [4, 8]),
        ("folder", None, {"every_n_train_steps": 1}, [1, 3, 4, 6, 7, 8]),
        ("folder", 3, {"every_n_epochs": 1}, [3, 6]),
        ("iterable", None, {"every_n_epochs": 1}, [4, 8]),
        ("iterable", 3, {"every_n_epochs": 1}, [3, 6]),
        ("iterable", None, {"every_n_train_steps": 1}, [1, 3, 4, 6, 7, 8]),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(fit, photos, augment, kind, limit, saving, steps):
    def make():
        folder = od.ImageFolder(photos)
        source = folder if kind == "folder" else folder.__iter__
        return od.Loader(source, augment, 6, shuffle=kind == "folder", arrays="torch")

    seen, weight = fit(make(), limit=limit, **saving)
    assert len(set(seen)) == 3 * (limit or 4)
    for step in steps:
        assert fit(make(), step, limit) == (seen[step:], weight), step


TWO_RANKS = """
import json, sys
import lightning, torch
import opdock as od

folder = od.ImageFolder(sys.argv[1])
# Both are made before Lightning starts the process group.
train = od.Loader(folder, od.trace(lambda data, label: label), 4, shuffle=True, pad=False)
check = od.Loader(folder, od.trace(lambda data, label: label), 11, shard="auto")
seen = {}

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
    def training_step(self, batch):
        seen.setdefault(f"train {self.current_epoch}", []).extend(train.indices)
        return self.weight.sum()
    def validation_step(self, batch):
        seen.setdefault(f"check {self.current_epoch}", []).extend(check.indices)
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=2,
                            num_sanity_val_steps=0, enable_checkpointing=False, **{quiet})
trainer.fit(Model(), train, check)
with open(f"{trainer.global_rank}.json", "w") as file:
    json.dump(seen, file)
trainer.strategy.barrier()
"""


def test_two_gloo_ranks_lose_and_repeat_nothing(
    lightning, photos, tmp_path, build_dir, monkeypatch
):
    (tmp_path / "train.py").write_text(TWO_RANKS.replace("{quiet}", repr(QUIET)))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        monkeypatch.setenv("MASTER_PORT", str(probe.getsockname()[1]))
    monkeypatch.setenv("PYTHONPATH", str(build_dir / "bindings/python"))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    subprocess.run([sys.executable, "train.py", photos], cwd=tmp_path, timeout=240, check=True)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    for name in ("train 0", "train 1", "check 0", "check 1"):
        assert sorted(first[name] + second[name]) == list(range(23))
    assert first["train 0"] != first["train 1"]
