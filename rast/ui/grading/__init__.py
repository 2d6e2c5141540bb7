"""Grade two systems' rewrites blind, as in Table 5 of the RaST paper."""
