"""The demo: ck_kernels and ck_tensor are built and released, and a second build of ck_kernels breaks ck_tensor."""
