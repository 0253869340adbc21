"""Adam on mini-batches, with early stopping."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import ReduceLROnPlateau

from sktexture._core.progress import progress_bar
from sktexture._core.types import Array
from sktexture.nn._head import BATCH_NORMS

# A smaller fall in the loss does not count as progress.
_TOLERANCE = 1e-4
# How many training samples the batch statistics for prediction are measured on.
_STATISTICS_SAMPLES = 512


@dataclass
class Trainer:
    """Trains a network whose logits for the samples at some positions are `logits`."""

    network: nn.Module
    head: nn.Module
    logits: Callable[[Array], Tensor]
    classes: Tensor
    optimizer: torch.optim.Optimizer
    batch_size: int
    random: np.random.RandomState
    training_losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)

    def run(
        self,
        training: Array,
        validation: Array,
        max_epochs: int,
        patience: float,
        verbose: bool,
    ) -> None:
        """Train until the loss has not fallen for `patience` epochs.

        That is the loss on `validation`, whose best epoch's weights are kept. If it is
        empty, it is the training loss, and the last weights are kept. The learning
        rate is halved after every three epochs without a fall.
        """
        best_loss, best_epoch, best_weights = math.inf, 0, None
        schedule = ReduceLROnPlateau(self.optimizer, factor=0.5, patience=2)
        with progress_bar(verbose, total=max_epochs, unit="epoch") as bar:
            for epoch in range(max_epochs):
                losses = {"loss": self._train_epoch(training)}
                self.training_losses.append(losses["loss"])
                if len(validation):
                    losses["validation"] = self._evaluate(validation)
                    self.validation_losses.append(losses["validation"])
                bar.set_postfix(losses, refresh=False)
                bar.update()
                loss = losses.get("validation", losses["loss"])
                if not math.isfinite(loss):
                    raise ValueError(
                        f"Training diverged: the loss in epoch {epoch + 1} is {loss}. "
                        "Lower learning_rate."
                    )
                schedule.step(loss)
                if loss < best_loss - _TOLERANCE:
                    best_loss, best_epoch = loss, epoch
                    if len(validation):
                        best_weights = deepcopy(self.network.state_dict())
                elif epoch - best_epoch >= patience:
                    break
        if best_weights is not None:
            self.network.load_state_dict(best_weights)

    def _train_epoch(self, positions: Array) -> float:
        self.network.train()
        total = torch.zeros((), device=self.classes.device)
        for chosen in mini_batches(self.random.permutation(positions), self.batch_size):
            self.optimizer.zero_grad()
            loss = self._loss(chosen)
            torch.autograd.backward(loss / len(chosen))
            self.optimizer.step()
            total += loss.detach()
        self._settle_statistics(positions)
        return total.item() / len(positions)

    @torch.no_grad()
    def _settle_statistics(self, positions: Array) -> None:
        """Measure the head's batch statistics afresh, for the weights as they are now.

        Histogram features vary so little that running averages lag too far behind.
        """
        self.network.eval()
        for module in self.head.modules():
            if isinstance(module, BATCH_NORMS):
                module.reset_running_stats()
                module.train().momentum = None
        sample = self.random.permutation(positions)[:_STATISTICS_SAMPLES]
        for chosen in mini_batches(sample, self.batch_size):
            self.logits(chosen)

    @torch.no_grad()
    def _evaluate(self, positions: Array) -> float:
        self.network.eval()
        losses = map(self._loss, mini_batches(positions, self.batch_size))
        return sum(loss.item() for loss in losses) / len(positions)

    def _loss(self, chosen: Array) -> Tensor:
        truth = self.classes[torch.from_numpy(chosen)]
        return functional.cross_entropy(self.logits(chosen), truth, reduction="sum")


def mini_batches(positions: Array, size: int) -> list[Array]:
    """Cut positions into even parts, none of one: batch normalization needs two."""
    n_parts = min(math.ceil(len(positions) / size), len(positions) // 2)
    return np.array_split(positions, max(1, n_parts))


def hold_out(
    classes: Array, fraction: float, random: np.random.RandomState
) -> tuple[Array, Array]:
    """Return the positions to train on, and a fraction of each class, rounded down."""
    shuffled = random.permutation(len(classes))
    members = [shuffled[classes[shuffled] == one] for one in np.unique(classes)]
    held = np.concatenate([some[: int(fraction * len(some))] for some in members])
    return np.setdiff1d(shuffled, held), held


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for a while, and leave its generators as they were."""
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        (torch.default_generator if on_cpu else torch).manual_seed(seed)
        yield
