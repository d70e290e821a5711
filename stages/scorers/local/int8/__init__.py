"""Models as int8 graphs on ONNX Runtime. Converting one needs torch, and running it does not."""
