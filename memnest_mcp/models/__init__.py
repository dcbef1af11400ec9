"""Embedding models: downloading, conversion to ONNX, and running them."""
