"""Where kernels run, and what a launch must satisfy on any of them."""
