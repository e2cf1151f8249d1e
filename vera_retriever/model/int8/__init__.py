"""Models converted to 8-bit ONNX graphs, which is how a processor runs them fastest."""
