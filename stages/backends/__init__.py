"""The ways to compute a model: plain torch, bfloat16, and int8 on ONNX Runtime."""
