"""Load a model and run it: `Rewriter`, routing and the back ends."""
