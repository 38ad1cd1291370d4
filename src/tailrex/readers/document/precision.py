"""Cheaper arithmetic: bfloat16 on the devices where it is quicker, and 8-bit products for reading on a CPU."""

import copy
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from tailrex.nn.devices import has_bfloat16
from tailrex.readers.document.network import Network

_WIDE = 256
"""A narrower layer gains less than rounding its input costs."""
_quantised: WeakKeyDictionary[Network, Network] = WeakKeyDictionary()


def reduced_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and has_bfloat16(device))


class Int8Linear(nn.Module):
    """Each row of the input has its own scale, so that no result depends on the rest of the batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, self._bias = layer.weight.detach(), layer.bias.detach()
        # Without VNNI, two products are summed in 16 bits, which weights of 7 bits cannot overflow.
        self._scales = weight.abs().amax(1).clamp(min=1e-8) / 63
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-8) / 127
        rounded = rows.div(scales).add_(128.5).to(torch.int16).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 128, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, scales, out=products).view(*inputs.shape[:-1], -1)


def for_reading(network: Network) -> Network:
    """On an x86 CPU, a copy with 8-bit layers. It is made once, so `network` must not be trained afterwards."""
    if network.encoder.device.type != "cpu" or not torch.cpu.get_capabilities().get("avx2"):
        return network
    if network not in _quantised:
        quick = copy.deepcopy(network, {id(each): each for each in network.parameters()})
        for module in [*quick.encoder.modules(), *quick.pairs.modules(), *quick.tagger.modules()]:
            for name, child in module.named_children():
                if type(child) is nn.Linear and min(child.weight.shape) >= _WIDE and child.bias is not None:
                    setattr(module, name, Int8Linear(child))
        _quantised[network] = quick
    return _quantised[network]
