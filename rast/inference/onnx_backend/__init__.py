"""The model on ONNX Runtime: the encoder in int8, and the same heads in fp32."""

import os

from ...support.extras import require

require("onnx")
# ONNX Runtime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
