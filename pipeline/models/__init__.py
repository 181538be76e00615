"""A stream's model: one of our networks or an ONNX file, behind one interface."""
