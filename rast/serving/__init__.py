"""The HTTP server of `rast serve`."""
