"""The model on ONNX Runtime, without torch: in fp32, or on request with the encoder in int8.

A graph holds no weights, so it serves every model of its architecture. Only making one (`conversion`) needs torch.
"""

import os

from ...support.extras import require

require("onnx")
# ONNX Runtime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
