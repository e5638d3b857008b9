"""Compiles a sentence-transformers model for `CompiledEmbedder`: `python -m kgmem.embed.compiler NAME FOLDER`.

It runs once a model, in a process of its own, so that the application never holds PyTorch in memory.
The default embedders do not need it: see `bert`.
"""

import contextlib
import json
import logging
import sys
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from kgmem.embed.compiled import GRAPH, MANIFEST, TOKENIZER, CompiledEmbedder
from kgmem.embed.reference import ReferenceEmbedder
from kgmem.errors import ModelError

_LEAST_COSINE = 0.97
_PROBES = ("Hi", "I moved to Porto last spring, and my sister Wren still lives in Leeds. " * 4, "我对花生过敏。")


class _OneText(torch.nn.Module):
    """The whole model, pooling included, on one text with no padding."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        features = {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        vector: torch.Tensor = self.model(features)["sentence_embedding"]
        return vector


def compile_embedder(name: str, folder: Path) -> None:
    """Fills `folder`. If the model cannot be compiled faithfully, the manifest says why."""
    reference = ReferenceEmbedder(name)
    try:
        _export(reference, folder)
        compiled = CompiledEmbedder(name, folder)
        cosine = float((compiled.embed(_PROBES) * reference.embed(_PROBES)).sum(axis=1).min())
        failure = None if cosine >= _LEAST_COSINE else f"its vectors differ (cosine {cosine:.3f})"
    except Exception as error:  # noqa: BLE001 - each architecture fails in its own way; the manifest reports it
        failure = f"{type(error).__name__}: {str(error)[:300]}"
    if failure:
        (folder / MANIFEST).write_text(json.dumps({"failure": failure}), encoding="utf-8")


def _export(reference: ReferenceEmbedder, folder: Path) -> None:
    tokenizer = reference.model.tokenizer
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    unquantised = folder / "float.onnx"
    torch.onnx.export(
        _OneText(reference.model).eval(),
        (tokenizer(_PROBES[1], return_tensors="pt")["input_ids"][:, :20],),
        unquantised,
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
    quantize_dynamic(unquantised, folder / GRAPH, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    unquantised.unlink()
    manifest = {
        "query_prefix": reference.query_prefix,
        "passage_prefix": reference.passage_prefix,
        "max_tokens": reference.model.max_seq_length,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            compile_embedder(sys.argv[1], Path(sys.argv[2]))
    except ModelError as error:
        print(error)
        sys.exit(1)
