"""Imports PyTorch Geometric under any PyTorch.

Up to 2.8 it compiles two pooling classes with `torch.jit.script` as it is imported, and PyTorch 2.16 has no
such function. We use neither class, so for the length of the import they are left as plain Python.
"""

import torch

_lacks_script = not hasattr(torch.jit, "script")
if _lacks_script:
    vars(torch.jit)["script"] = lambda plain: plain
try:
    from torch_geometric.nn import RGCNConv
    from torch_geometric.utils import scatter
finally:
    if _lacks_script:
        del vars(torch.jit)["script"]

__all__ = ["RGCNConv", "scatter"]
