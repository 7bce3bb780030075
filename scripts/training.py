"""The training loop of the shipped networks, which have to learn in minutes on one core."""

import time
from collections.abc import Callable

import torch
from torch import Tensor, nn


class Trainer:
    """Muon (Jordan et al., 2024) for the weight matrices, and AdamW for the rest.

    PyTorch's own Muon takes no convolution kernels and computes in bfloat16, which most CPUs emulate.
    """

    def __init__(self, network: nn.Module, *, rate: float = 0.01, decay: float = 0.02) -> None:
        self.network, self.rate, self.decay = network, rate, decay
        weights = list(network.parameters())
        self.momenta = {w: torch.zeros_like(w) for w in weights if w.ndim > 1 and min(w.shape[:2]) >= 16}
        self.adam = torch.optim.AdamW(
            [w for w in weights if w not in self.momenta], weight_decay=0, fused=True
        )

    def run(self, loss: Callable[[nn.Module], Tensor], steps: int, *, anneal: bool) -> None:
        """Take `steps` steps, at a steady rate or at one that falls to zero."""
        started, recent = time.process_time(), 0.0
        for step in range(1, steps + 1):
            value = loss(self.network)
            self.network.zero_grad()
            value.backward()
            self._step(self.rate * min(step / 100, 1 - step / (steps + 1) if anneal else 1))
            recent += value.item() / 500
            if step % 500 == 0:
                print(f"{step}/{steps} loss {recent:.4f} {time.process_time() - started:.0f} s", flush=True)
                recent = 0.0

    @torch.no_grad()
    def _step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.adam.param_groups[0]["lr"] = rate * 0.3
        self.adam.step()
        for weight, momentum in self.momenta.items():
            if weight.grad is not None:
                momentum.lerp_(weight.grad, 0.05)
                update = _orthogonalise(weight.grad.lerp(momentum, 0.95).flatten(1))
                weight.mul_(1 - rate * self.decay).sub_(update.reshape(weight.shape), alpha=rate)


def _orthogonalise(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):  # Newton-Schulz iterations
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
