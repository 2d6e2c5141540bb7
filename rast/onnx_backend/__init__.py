"""The encoder in int8 on ONNX Runtime, under the same heads and decoding."""

import os

from ..extras import require

require("onnx")
# ONNX Runtime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
