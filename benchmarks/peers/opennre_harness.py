"""Drive OpenNRE's own trainer and evaluation loop, timing each apart. Import this before OpenNRE."""

import os
import time
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

os.environ.update(TQDM_DISABLE="1", LOGLEVEL="WARNING")
np.int, np.float = int, float  # OpenNRE uses aliases that NumPy has dropped

import torch  # noqa: E402
from measure import peak_gb, timed  # noqa: E402
from opennre.framework import BagRE, BagRELoader  # noqa: E402
from torch.utils.data import DataLoader  # noqa: E402

_TRIAL_BATCHES = 6


class Harness:
    def __init__(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, batch: int, device: str) -> None:
        if device == "cpu":
            torch.cuda.is_available, torch.cuda.device_count = lambda: False, lambda: 0  # it takes any GPU that it sees
        elif not torch.cuda.is_available():
            raise SystemExit("PyTorch finds no CUDA device")
        self.model, self.batch, self.workers = model, batch, 0
        self.trainer = BagRE(model, None, None, None, os.devnull, max_epoch=1)
        self.trainer.optimizer, self.trainer.val_loader = optimizer, None
        self.trainer.eval_model = lambda _: {"auc": 0, "max_micro_f1": 0}  # validation is no part of the training time

    def run(self, train: str, test: str, epochs: int, workers: list[int]) -> dict[str, Any]:
        """Train, and score `test` after each epoch, with the quickest of the given numbers of loader processes."""
        idle_gb = peak_gb()
        data, reading = timed(self._read, train, by_pair=False)
        rates = {count: self._trial(data, count, _TRIAL_BATCHES * (len(workers) > 1)) for count in workers}
        self.workers, history = max(rates, key=rates.get), []
        for _ in range(epochs):
            _, seconds = timed(self._train, self._loader(data, self.workers, shuffle=True))
            history.append({"seconds": seconds, "peak_gb": peak_gb()} | self._score(test))
        return {
            "idle_gb": idle_gb,
            "reading_seconds": reading,
            "training": len(data.data) / min(epoch["seconds"] for epoch in history),
            "training_gb": history[0]["peak_gb"],  # before any scoring
            "scoring_seconds": min(epoch["scoring_seconds"] for epoch in history),
            "workers": self.workers,
            "epochs": history,
        }

    def _trial(self, data: Any, workers: int, steps: int) -> float:
        """Sentences a second over a few steps, after one to warm up. The weights stay as they are."""
        groups = self.trainer.optimizer.param_groups
        rate, groups[0]["lr"] = groups[0]["lr"], 0.0
        batches, sizes = iter(self._loader(data, workers, shuffle=True)), []
        self._train(islice(batches, 1))
        start = time.perf_counter()
        self._train(sizes.append(int(batch[2][-1, 1])) or batch for batch in islice(batches, steps))
        groups[0]["lr"] = rate
        self.trainer.optimizer.state.clear()
        return sum(sizes) / (time.perf_counter() - start)

    def _train(self, batches: Iterable[Any]) -> None:
        self.trainer.train_loader = batches
        self.trainer.train_model()

    def _score(self, path: str) -> dict[str, float]:
        """From the file to one ranked list. The metrics that OpenNRE would go on to compute are left out."""
        start, data = time.perf_counter(), self._read(path, by_pair=True)
        data.eval = lambda results: sorted(results, key=lambda result: result["score"], reverse=True)
        ranked = BagRE.eval_model(self.trainer, self._loader(data, self.workers, shuffle=False))
        seconds = time.perf_counter() - start
        ranks = 1 + np.flatnonzero([(*result["entpair"], result["relation"]) in data.facts for result in ranked])
        precisions = np.arange(1, len(ranks) + 1) / ranks
        return {"scoring_seconds": seconds, "auc": float(precisions.sum() / max(len(data.facts), 1))}

    def _read(self, path: str, by_pair: bool) -> Any:
        tokenize = self.model.sentence_encoder.tokenize
        return BagRELoader(path, self.model.rel2id, tokenize, 1, False, entpair_as_bag=by_pair, num_workers=0).dataset

    def _loader(self, data: Any, workers: int, shuffle: bool) -> DataLoader:
        options = {"num_workers": workers, "collate_fn": type(data).collate_fn, "pin_memory": torch.cuda.is_available()}
        return DataLoader(data, self.batch, shuffle, **options)
