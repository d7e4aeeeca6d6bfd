"""The helper process that turns policy.npz and metadata.json in a folder into `model` beside them."""

import json
from pathlib import Path
from typing import Any

import tensorflow as tf

from gymdeck.engine.export.signature import policy_function
from gymdeck.engine.helper_process import Channel
from gymdeck.engine.policy.store import read_policy

_ONNX_OPSET = 17


def convert(file_format: str, folder: Path) -> None:
    metadata = json.loads((folder / "metadata.json").read_text())
    function = policy_function(read_policy(folder / "policy.npz"), metadata["inputs"])
    if file_format == "onnx":
        _write_onnx(function, metadata, folder / "model")
    elif file_format == "savedmodel":
        _write_saved_model(function, folder / "model")
    else:
        # By way of a SavedModel, whose signature gives the inputs and the output their names.
        _write_saved_model(function, folder / "between")
        (folder / "model").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(folder / "between")).convert())


def _write_saved_model(function: Any, path: Path) -> None:
    module = tf.Module()
    module.__call__ = function
    tf.saved_model.save(module, str(path), signatures=function)


def _write_onnx(function: Any, metadata: dict[str, Any], path: Path) -> None:
    import onnx
    import tf2onnx
    from tf2onnx.handler import tf_op

    @tf_op("BroadcastArgs")
    class BroadcastShape:
        """The distributions in a user's own policy use this op, which tf2onnx lacks."""

        @classmethod
        def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
            def add(operation: str, *inputs: str, **attributes: int) -> str:
                return str(graph.make_node(operation, list(inputs), attributes).output[0])

            first, second = (add("Cast", shape, to=onnx.TensorProto.INT64) for shape in node.input)
            shape = add("Shape", add("Expand", add("ConstantOfShape", first), second))
            graph.replace_all_inputs(node.output[0], add("Cast", shape, to=graph.get_dtype(node.output[0])))
            graph.remove_node(node.name)

    model, _ = tf2onnx.convert.from_function(function, function.input_signature, opset=_ONNX_OPSET)
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in metadata.items()}
    onnx.helper.set_model_props(model, texts)
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())


def main(parent: Channel, file_format: str, folder: str) -> None:
    convert(file_format, Path(folder))
    parent.send(True)
