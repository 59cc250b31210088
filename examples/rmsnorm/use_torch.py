"""Learns RMSNorm's weight in PyTorch, from sequences of many lengths, with one compilation."""

import torch

import opdock as od

device = "cuda" if torch.cuda.is_available() else "cpu"
rms_norm = od.torch.op("norms.rms_norm")
truth = torch.linspace(0.5, 2, 32, device=device)
weight = torch.nn.Parameter(torch.ones(32, device=device))


def loss_of(x: torch.Tensor) -> torch.Tensor:
    target = torch.nn.functional.rms_norm(x, (32,), truth, 1e-6)
    error: torch.Tensor = rms_norm(x, weight) - target
    return error.square().mean()


compiled = torch.compile(loss_of, dynamic=True, fullgraph=True)
optimizer = torch.optim.SGD([weight], lr=8)
with torch._dynamo.config.patch(error_on_recompile=True):
    for length in range(100, 140):
        optimizer.zero_grad()
        compiled(torch.randn(2, length, 32, device=device)).backward()
        optimizer.step()
print(f"{(weight - truth).abs().max():.6f} from the true weight")
